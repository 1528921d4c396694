apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: repositories.config.porch.kpt.dev
spec:
  group: config.porch.kpt.dev
  scope: Namespaced
  names:
    kind: Repository
    listKind: RepositoryList
    plural: repositories
    singular: repository
    shortNames: [repo]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Type, type: string, jsonPath: .spec.type}
        - {name: Content, type: string, jsonPath: .spec.content}
        - {name: Sync schedule, type: string, jsonPath: .spec.sync.schedule}
        - {name: Deployment, type: boolean, jsonPath: .spec.deployment}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Address, type: string, jsonPath: .spec.git.repo}
        - {name: Branch, type: string, jsonPath: .spec.git.branch}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          type: object
          description: A Git repository of kpt packages, or one directory of it, on one branch.
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
              message: the name must be a DNS label, of at most 63 characters and with no dots
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: self.type == 'git' && has(self.git) && !has(self.oci)
                  message: only Git repositories are supported, so it needs type git and the field git
              properties:
                description: {type: string}
                deployment:
                  type: boolean
                  description: Its packages are deployed as they are.
                requireSecondApprover:
                  type: boolean
                  description: Nobody who changed a revision's files may approve it. Left as it is when absent.
                type: {type: string, maxLength: 63, default: git}
                content: {type: string, enum: [Package, ""], default: Package}
                git:
                  type: object
                  required: [repo]
                  x-kubernetes-validations:
                    - rule: "(has(self.directory) ? self.directory : '') == (has(oldSelf.directory) ? oldSelf.directory : '')"
                      message: directory is fixed
                  properties:
                    repo:
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                        - rule: self.matches('^((https?|ssh)://[^/]|[^/:]+:/?[^/:])')
                          message: must be an HTTP(S) or SSH address, and not a path on the server
                        - {rule: self == oldSelf, message: repo is fixed}
                    branch:
                      type: string
                      minLength: 1
                      maxLength: 1024
                      default: main
                      description: Where approved revisions land.
                      x-kubernetes-validations: [{rule: self == oldSelf, message: branch is fixed}]
                    directory:
                      type: string
                      maxLength: 1024
                      description: The directory that holds the packages.
                    createBranch: {type: boolean, description: Create the branch if it is missing.}
                    author: {type: string, description: 'The author of every commit, in place of the user.'}
                    email: {type: string}
                    secretRef:
                      type: object
                      description: A Secret of this namespace.
                      required: [name]
                      properties:
                        name:
                          type: string
                          maxLength: 253
                          pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
                oci:
                  type: object
                  description: Refused.
                  x-kubernetes-preserve-unknown-fields: true
                sync:
                  type: object
                  properties:
                    schedule: {type: string, description: 'Five-field cron, in UTC.'}
                    runOnceAt: {type: string, format: date-time, description: Sync once at this time.}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                registered:
                  type: boolean
                  description: The server has this repository under this name.
                observedSecret:
                  type: string
                  description: The uid and version of the Secret that the server holds.
                observedRunOnceAt: {type: string, format: date-time}
                gitCommitHash: {type: string, description: The tip of the branch.}
                packageCount: {type: integer, description: The number of revisions.}
                lastFullSyncTime:
                  type: string
                  format: date-time
                  description: The last sync as of the last change to this status.
                nextFullSyncTime: {type: string, format: date-time, description: Never set.}
                warnings:
                  type: array
                  description: Refs that could not be read as revisions.
                  items: {type: string}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
