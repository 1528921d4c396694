# The policies decide. The webhook only fills in the annotations that say who did what, and the policies
# check each of them, so nothing can be forged while it is down.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lanai-revision-writes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [porch.kpt.dev]
        apiVersions: [v1alpha2]
        resources: [packagerevisions]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: not-the-controller
      expression: request.userInfo.username != 'system:serviceaccount:lanai-system:lanai-controller'
  variables:
    - {name: user, expression: request.userInfo.username}
    - {name: created, expression: oldObject == null}
    - {name: now, expression: "object.metadata.?annotations.orValue({})"}
    - {name: before, expression: "variables.created ? {} : oldObject.metadata.?annotations.orValue({})"}
    - {name: from, expression: "variables.created ? object.spec.lifecycle : oldObject.spec.lifecycle"}
    - {name: to, expression: object.spec.lifecycle}
    - {name: approves, expression: variables.from == 'Proposed' && variables.to == 'Published'}
    - {name: tree, expression: "variables.created ? '' : oldObject.?status.?treeId.orValue('')"}
    - name: operates
      expression: >-
        has(object.spec.subpackageOperation) && (variables.created ||
        object.spec.?subpackageOperation != oldObject.spec.?subpackageOperation)
    - name: written
      expression: >-
        ['created-by', 'edited-by', 'moved-by', 'approved-by', 'approved-tree', 'source-allowed-by',
        'subpackage-allowed-by'].filter(key, 'lanai.dev/' + key in variables.now &&
        variables.now[?('lanai.dev/' + key)] != variables.before[?('lanai.dev/' + key)])
    - name: registers
      expression: >-
        authorizer.group('config.porch.kpt.dev').resource('repositories').namespace(request.namespace)
        .check('create').allowed()
  validations:
    - expression: >-
        variables.from == variables.to || variables.from + '>' + variables.to in ['Draft>Proposed',
        'Proposed>Draft', 'Proposed>Published', 'Published>DeletionProposed', 'DeletionProposed>Published']
      messageExpression: >-
        'the lifecycle cannot move from ' + variables.from + ' to ' + variables.to +
        '; the moves are Draft <> Proposed > Published <> DeletionProposed'
    - expression: variables.from == variables.to || !has(oldObject.metadata.deletionTimestamp)
      message: the lifecycle cannot move once the resource is being deleted
    - expression: >-
        variables.created || 'Draft' in [variables.from, variables.to] || (!variables.operates &&
        object.spec.?readinessGates.orValue([]) == oldObject.spec.?readinessGates.orValue([]) &&
        object.spec.?packageMetadata.orValue({}) == oldObject.spec.?packageMetadata.orValue({}))
      message: readinessGates, packageMetadata and subpackageOperation can change only in a Draft
    - expression: >-
        !variables.approves || authorizer.group('porch.kpt.dev').resource('packagerevisions')
        .subresource('approval').namespace(request.namespace).name(request.name).check('update').allowed()
      reason: Forbidden
      message: publishing needs the permission to update packagerevisions/approval, as in the role lanai-approver
    - expression: "!variables.approves || variables.tree != ''"
      message: it has no files to approve yet; wait until it is Ready
    - expression: >-
        !variables.approves || (variables.now[?'lanai.dev/approved-by'].orValue('') == variables.user &&
        'lanai.dev/approved-tree' in variables.now)
      messageExpression: >-
        'no controller answered to record the approval; try again, or also set the annotations ' +
        'lanai.dev/approved-by=' + variables.user + ' and lanai.dev/approved-tree=' + variables.tree
    - expression: "!variables.approves || variables.now[?'lanai.dev/approved-tree'].orValue('') == variables.tree"
      messageExpression: "'its files are now the tree ' + variables.tree + ', not the one in lanai.dev/approved-tree'"
    - expression: variables.approves || !variables.written.exists(key, key.startsWith('approved-'))
      reason: Forbidden
      message: lanai.dev/approved-by and lanai.dev/approved-tree can be set only by an approval
    - expression: >-
        !('created-by' in variables.written) ||
        (variables.created && variables.now['lanai.dev/created-by'] == variables.user)
      reason: Forbidden
      message: lanai.dev/created-by can name only the user who creates the resource
    - expression: >-
        ['edited-by', 'moved-by'].all(key, !(key in variables.written) ||
        variables.now['lanai.dev/' + key] == string(object.metadata.generation) + ':' + variables.user)
      reason: Forbidden
      message: lanai.dev/edited-by and lanai.dev/moved-by can name only this generation and its user
    - expression: >-
        !('source-allowed-by' in variables.written) ||
        (variables.now['lanai.dev/source-allowed-by'] == variables.user && variables.registers)
      reason: Forbidden
      message: lanai.dev/source-allowed-by can name only yourself, and only if you may create Repositories
    - expression: >-
        !('lanai.dev/subpackage-allowed-by' in variables.now) ||
        !(variables.operates || 'subpackage-allowed-by' in variables.written) ||
        (variables.now['lanai.dev/subpackage-allowed-by'] == variables.user && variables.registers)
      reason: Forbidden
      message: lanai.dev/subpackage-allowed-by can name only yourself, and only if you may create Repositories
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lanai-revision-deletions
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [porch.kpt.dev]
        apiVersions: [v1alpha2]
        resources: [packagerevisions]
        operations: [DELETE]
  matchConditions:
    - name: not-the-controller
      expression: request.userInfo.username != 'system:serviceaccount:lanai-system:lanai-controller'
    # Without the finalizer, a deletion never reaches Git.
    - name: bound-to-git
      expression: "'porch.kpt.dev/packagerevisions' in oldObject.metadata.?finalizers.orValue([])"
  variables:
    # Nor does it when the namespace is going.
    - name: lifecycle
      expression: "has(namespaceObject.metadata.deletionTimestamp) ? '' : oldObject.spec.lifecycle"
  validations:
    - expression: variables.lifecycle != 'Published'
      message: a Published revision cannot be deleted; move it to DeletionProposed first
    - expression: >-
        variables.lifecycle != 'DeletionProposed' || authorizer.group('porch.kpt.dev').resource('packagerevisions')
        .subresource('approval').namespace(request.namespace).name(oldObject.metadata.name).check('update').allowed()
      reason: Forbidden
      message: deleting what was published needs the permission to update packagerevisions/approval
    # It has every permission, and any author can steer it by editing ownerReferences.
    - expression: >-
        variables.lifecycle != 'DeletionProposed' || !(request.userInfo.username in
        ['system:kube-controller-manager', 'system:serviceaccount:kube-system:generic-garbage-collector'])
      reason: Forbidden
      message: the garbage collector cannot delete what was published
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lanai-status
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [porch.kpt.dev, config.porch.kpt.dev]
        apiVersions: ["*"]
        resources: [packagerevisions/status, repositories/status]
        operations: [UPDATE]
  matchConditions:
    - name: not-the-controller
      expression: request.userInfo.username != 'system:serviceaccount:lanai-system:lanai-controller'
  validations:
    - expression: "false"
      reason: Forbidden
      message: only the controller writes the status
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lanai-repository-secrets
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [config.porch.kpt.dev]
        apiVersions: [v1alpha1]
        resources: [repositories]
        operations: [CREATE, UPDATE]
  variables:
    - {name: secret, expression: "object.spec.?git.?secretRef.?name.orValue('')"}
  validations:
    # The Secret is sent to a host of the author's choice.
    - expression: >-
        variables.secret == '' ||
        (oldObject != null && oldObject.spec.?git.?secretRef.?name.orValue('') == variables.secret) ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(variables.secret)
        .check('get').allowed()
      reason: Forbidden
      messageExpression: "'only who may read the Secret ' + variables.secret + ' may use it in a Repository'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lanai-revision-writes}
spec: {policyName: lanai-revision-writes, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lanai-revision-deletions}
spec: {policyName: lanai-revision-deletions, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lanai-status}
spec: {policyName: lanai-status, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: lanai-repository-secrets}
spec: {policyName: lanai-repository-secrets, validationActions: [Deny]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: lanai-controller
# The controller fills in each caBundle.
webhooks:
  - &stamp
    name: stamp.lanai.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: lanai-system, name: lanai-controller, path: /stamp}
    rules:
      - apiGroups: [porch.kpt.dev]
        apiVersions: [v1alpha2]
        resources: [packagerevisions]
        operations: [CREATE, UPDATE]
    matchConditions:
      - &not-the-controller
        name: not-the-controller
        expression: request.userInfo.username != 'system:serviceaccount:lanai-system:lanai-controller'
  # The API server never retries a webhook. This one asks again, on a connection of its own, in case the
  # replica that took the first call was dead. It always does for an approval, which cannot do without.
  - <<: *stamp
    name: stamp-again.lanai.dev
    clientConfig:
      service: {namespace: lanai-system, name: lanai-controller, path: /stamp/again}
    matchConditions:
      - *not-the-controller
      - name: not-stamped
        expression: >-
          (oldObject == null || object.spec != oldObject.spec) &&
          !['edited-by', 'moved-by'].exists(key, object.metadata.?annotations[?('lanai.dev/' + key)].orValue('') ==
          string(oldObject == null ? 1 : oldObject.metadata.generation + 1) + ':' + request.userInfo.username)
