apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: functionconfigs.config.porch.kpt.dev
spec:
  group: config.porch.kpt.dev
  scope: Namespaced
  names:
    kind: FunctionConfig
    listKind: FunctionConfigList
    plural: functionconfigs
    singular: functionconfig
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Server Applied, type: integer, jsonPath: .status.apiServerObservedGeneration}
        - {name: FnRunner Applied, type: integer, jsonPath: .status.functionRunnerObservedGeneration}
        - {name: Controller Applied, type: integer, jsonPath: .status.controllerObservedGeneration}
        - {name: Error, type: string, jsonPath: .status.error}
      schema:
        openAPIV3Schema:
          type: object
          description: Says how one KRM function is run, by its tags.
          required: [spec]
          properties:
            spec:
              type: object
              required: [image]
              x-kubernetes-validations:
                - rule: has(self.goExecutor) || has(self.binaryExecutor) || has(self.podExecutor)
                  message: needs a goExecutor, a binaryExecutor or a podExecutor
              properties:
                image:
                  type: string
                  pattern: ^[a-z0-9][a-z0-9._-]*$
                  description: The image's last path segment, with no tag.
                prefixes:
                  type: array
                  items: {type: string}
                  description: The registry paths that the image may have. "" is the default prefix.
                goExecutor:
                  type: object
                  description: Runs a builtin in the image's place.
                  required: [tags]
                  properties:
                    tags: &tags
                      type: array
                      minItems: 1
                      items: {type: string}
                      description: Tags, or version constraints on them.
                    id:
                      type: string
                      description: The builtin's name, if it is not the image's.
                binaryExecutor:
                  type: object
                  description: Runs a binary of the function runner in the image's place.
                  required: [tags, path]
                  properties:
                    tags: *tags
                    path:
                      type: string
                      minLength: 1
                      description: Under the functions directory; absolute, or relative to it.
                podExecutor:
                  type: object
                  description: Tunes the image's pods.
                  properties:
                    tags:
                      type: array
                      items: {type: string}
                      description: Tags or constraints; none means all. The first is started ahead of any call.
                    timeToLive:
                      type: string
                      pattern: ^([0-9]+(\.[0-9]+)?(h|m|s|ms|us|µs|ns))+$
                      description: How long an unused pod is kept, such as 30m.
                    maxParallelExecutions:
                      type: integer
                      minimum: 0
                      description: The most pods. 0 means the server's setting.
                    preferredMaxQueueLength:
                      type: integer
                      minimum: 0
                      description: The calls per pod beyond which another starts. 0 means the server's setting.
                    templateOverrides:
                      type: object
                      description: Values that replace the pod template's.
                      properties:
                        serviceAccountName: {type: string}
                        securityContext: &object
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        initContainer: &container
                          type: object
                          properties:
                            resources: *object
                            env: {type: array, items: *object}
                            envFrom: {type: array, items: *object}
                        container: *container
            status:
              type: object
              properties:
                apiServerObservedGeneration: {type: integer, format: int64}
                functionRunnerObservedGeneration: {type: integer, format: int64}
                controllerObservedGeneration: {type: integer, format: int64}
                error:
                  type: string
                  description: Why all or part of the spec is not in force.
