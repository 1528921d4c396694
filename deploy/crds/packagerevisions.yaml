apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packagerevisions.porch.kpt.dev
spec:
  group: porch.kpt.dev
  scope: Namespaced
  names:
    kind: PackageRevision
    listKind: PackageRevisionList
    plural: packagerevisions
    singular: packagerevision
    shortNames: [rpkg]
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      selectableFields:
        - jsonPath: .spec.repository
        - jsonPath: .spec.packageName
        - jsonPath: .spec.workspaceName
        - jsonPath: .spec.lifecycle
        - jsonPath: .status.revision
      additionalPrinterColumns:
        - {name: Package, type: string, jsonPath: .spec.packageName}
        - {name: WorkspaceName, type: string, jsonPath: .spec.workspaceName}
        - {name: Revision, type: integer, jsonPath: .status.revision}
        - {name: Latest, type: string, jsonPath: '.metadata.labels.porch\.kpt\.dev/latest-revision'}
        - {name: Lifecycle, type: string, jsonPath: .spec.lifecycle}
        - {name: Repository, type: string, jsonPath: .spec.repository}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Ready, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema:
        openAPIV3Schema:
          type: object
          description: One version of a kpt package in Git.
          required: [spec]
          x-kubernetes-validations:
            - rule: >-
                self.metadata.name == self.spec.repository + '.' +
                (has(self.spec.packageName) && self.spec.packageName != '' ? self.spec.packageName.replace('/', '.') + '.' : '') +
                self.spec.workspaceName.replace('/', '.')
              message: the name must be <repository>.<packageName, with dots for slashes>.<workspaceName>
          properties:
            spec:
              type: object
              required: [repository, workspaceName]
              x-kubernetes-validations:
                - rule: "(has(self.packageName) ? self.packageName : '') == (has(oldSelf.packageName) ? oldSelf.packageName : '')"
                  message: packageName is fixed
                - rule: has(self.source) == has(oldSelf.source)
                  message: source is fixed
                - rule: oldSelf.hasValue() || !has(self.source) || self.lifecycle in ['Draft', 'Proposed']
                  optionalOldSelf: true
                  message: a new revision must be Draft or Proposed
              properties:
                repository:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  description: A Repository of this namespace.
                  x-kubernetes-validations: [{rule: self == oldSelf, message: repository is fixed}]
                packageName:
                  type: string
                  maxLength: 253
                  description: The package's path under the repository's directory.
                workspaceName:
                  type: string
                  maxLength: 253
                  description: Tells the revisions of one package apart.
                  x-kubernetes-validations: [{rule: self == oldSelf, message: workspaceName is fixed}]
                lifecycle:
                  type: string
                  enum: [Draft, Proposed, Published, DeletionProposed]
                  default: Draft
                  description: Change it to move the revision. It also follows moves that are made elsewhere.
                source:
                  type: object
                  description: How to make the revision. One that was found in Git has none.
                  x-kubernetes-validations:
                    - rule: '[has(self.init), has(self.cloneFrom), has(self.copyFrom), has(self.upgrade)].exists_one(given, given)'
                      message: needs exactly one of init, cloneFrom, copyFrom and upgrade
                    - {rule: self == oldSelf, message: source is fixed}
                  properties:
                    init:
                      type: object
                      description: Starts a new, empty package.
                      properties:
                        description: {type: string}
                        keywords: {type: array, items: {type: string}}
                        site: {type: string}
                        subpackage: {type: string, description: Has no effect.}
                    cloneFrom: &clone
                      type: object
                      description: Copies another package, which becomes the upstream.
                      x-kubernetes-validations:
                        - rule: has(self.upstreamRef) != has(self.git)
                          message: needs exactly one of upstreamRef and git
                      properties:
                        type: {type: string, enum: [git]}
                        upstreamRef: &revision
                          type: object
                          description: A PackageRevision of this namespace.
                          required: [name]
                          properties:
                            name: {type: string, minLength: 1, maxLength: 253}
                        git:
                          type: object
                          required: [repo]
                          properties:
                            repo:
                              type: string
                              maxLength: 2048
                              x-kubernetes-validations:
                                - rule: self.matches('^((https?|ssh)://[^/]|[^/:]+:/?[^/:])')
                                  message: must be an HTTP(S) or SSH address, and not a path on the server
                            ref: {type: string, description: 'A tag, branch or commit; main by default.'}
                            directory: {type: string}
                            secretRef:
                              type: object
                              description: A Secret that a Repository of this namespace uses for the same host.
                              required: [name]
                              properties:
                                name: {type: string}
                    copyFrom: *revision
                    upgrade: &upgrade
                      type: object
                      description: Merges a newer upstream in.
                      properties:
                        currentPackage: *revision
                        oldUpstream: *revision
                        newUpstream: *revision
                        strategy:
                          type: string
                          enum: [resource-merge, fast-forward, force-delete-replace, copy-merge]
                subpackageOperation:
                  type: object
                  description: Done to the Draft once, each time that it changes.
                  required: [subpackageDir]
                  x-kubernetes-validations:
                    - rule: has(self.cloneFrom) != has(self.upgrade)
                      message: needs exactly one of cloneFrom and upgrade
                  properties:
                    subpackageDir:
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(/[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    cloneFrom: *clone
                    upgrade: *upgrade
                readinessGates:
                  type: array
                  description: Conditions that must be True in the Kptfile before it is proposed or approved.
                  items:
                    type: object
                    properties:
                      conditionType: {type: string}
                packageMetadata:
                  type: object
                  description: The Kptfile's own labels and annotations.
                  properties:
                    labels: &strings
                      type: object
                      additionalProperties: {type: string}
                    annotations: *strings
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                settledGeneration:
                  type: integer
                  format: int64
                  description: The last generation of which nothing was left to do.
                revision:
                  type: integer
                  description: From 1 once published; -1 for the package as it stands on the branch.
                treeId:
                  type: string
                  description: The Git tree of the files. An approval is of this tree.
                upstreamLock: &lock
                  type: object
                  properties:
                    type: {type: string}
                    git:
                      type: object
                      properties:
                        repo: {type: string}
                        directory: {type: string}
                        ref: {type: string}
                        commit: {type: string}
                selfLock: *lock
                publishedBy: {type: string}
                publishedAt: {type: string, format: date-time}
                deployment: {type: boolean}
                creationSource: {type: string, description: 'init, clone, copy or upgrade.'}
                openConflicts:
                  type: integer
                  description: Conflicts of an upgrade that wait for a decision.
                observedPrrResourceVersion:
                  type: string
                  description: The last value of porch.kpt.dev/render-request that was dealt with.
                renderingPrrResourceVersion: {type: string, description: Never set.}
                resourcesSizeBytes: {type: integer, format: int64, description: Never set.}
                lastSubpackageOperationHash: {type: string}
                subpackageOperations:
                  type: integer
                  description: How many have been done.
                agreed:
                  <<: *strings
                  description: What the resource and Git last had in common. It tells which side has changed.
                packageConditions:
                  type: array
                  description: The Kptfile's conditions.
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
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
