# Lets an overlay's `images` reach LANAI_WRAPPER_IMAGE.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
