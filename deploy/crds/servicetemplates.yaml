apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servicetemplates.config.porch.kpt.dev
spec:
  group: config.porch.kpt.dev
  scope: Namespaced
  names:
    kind: ServiceTemplate
    listKind: ServiceTemplateList
    plural: servicetemplates
    singular: servicetemplate
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: The starting point of each function pod's Service.
          properties:
            template:
              type: object
              properties:
                metadata:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                spec:
                  type: object
                  description: A Service's spec. Lanai sets the selector.
                  x-kubernetes-preserve-unknown-fields: true
