# The policies decide. The webhook only fills in the annotations that say who did what, and the policies
# check each of them, so no author or approver can be forged or left out while it is down.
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
    - {name: signature, expression: "string(object.metadata.generation) + ':' + variables.user"}
    - name: edits
      expression: >-
        variables.created || object.spec.?subpackageOperation != oldObject.spec.?subpackageOperation ||
        object.spec.?readinessGates != oldObject.spec.?readinessGates ||
        object.spec.?packageMetadata != oldObject.spec.?packageMetadata
    # Whose edit the controller has yet to make, if anyone's.
    - {name: last, expression: "variables.before[?'lanai.dev/edited-by'].orValue('').split(':', 2)"}
    - name: waiting
      expression: >-
        variables.last[0].matches('^[0-9]{1,18}$') && size(variables.last) == 2 &&
        int(variables.last[0]) > oldObject.?status.?settledGeneration.orValue(0) ? variables.last[1] : ''
    # What edited-entries must start with, or nothing if it must be absent. lanai_controller/editors.py has the format.
    - name: earlier
      expression: >-
        variables.waiting == '' ? '' : variables.before[?'lanai.dev/edited-entries']
        .orValue(variables.waiting == variables.user ? '' : variables.waiting + '\t*\n')
    - {name: entries, expression: "variables.now[?'lanai.dev/edited-entries'].orValue('')"}
    - {name: labels, expression: "[oldObject, object].map(one, one.spec.?packageMetadata.?labels.orValue({}))"}
    - {name: notes, expression: "[oldObject, object].map(one, one.spec.?packageMetadata.?annotations.orValue({}))"}
    - name: gates
      expression: >-
        [oldObject, object].map(one, one.spec.?readinessGates.orValue([]).map(gate, gate.?conditionType.orValue('')))
    - name: changed
      expression: >-
        (variables.labels[0].filter(key, !(key in variables.labels[1])) + variables.labels[1].filter(key,
        variables.labels[0][?key] != variables.labels[1][?key])).map(key, 'packageLabels/' + key) +
        (variables.notes[0].filter(key, !(key in variables.notes[1])) + variables.notes[1].filter(key,
        variables.notes[0][?key] != variables.notes[1][?key])).map(key, 'packageAnnotations/' + key) +
        (variables.gates[0] + variables.gates[1]).filter(gate,
        (gate in variables.gates[0]) != (gate in variables.gates[1])).map(gate, 'readinessGates/' + gate) +
        (object.spec.?subpackageOperation != oldObject.spec.?subpackageOperation ? ['subpackageOperation'] : [])
    - name: written
      expression: >-
        ['created-by', 'edited-by', 'edited-entries', 'moved-by', 'approved-by', 'approved-tree',
        'source-allowed-by', 'subpackage-allowed-by'].filter(key, 'lanai.dev/' + key in variables.now &&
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
        !variables.edits || variables.earlier != '' ||
        (variables.now[?'lanai.dev/edited-by'].orValue('') == variables.signature &&
        (!variables.created || variables.now[?'lanai.dev/created-by'].orValue('') == variables.user) &&
        !('lanai.dev/edited-entries' in variables.now))
      messageExpression: >-
        'no controller answered to record the author; try again, or also set ' +
        (variables.created ? 'lanai.dev/created-by=' + variables.user + ' and ' : '') +
        'lanai.dev/edited-by=' + variables.signature + ' in the annotations' +
        ('lanai.dev/edited-entries' in variables.now ? ', and remove lanai.dev/edited-entries' : '')
    - expression: >-
        !variables.edits || variables.earlier == '' ||
        (variables.now[?'lanai.dev/edited-by'].orValue('') == variables.signature &&
        variables.entries.startsWith(variables.earlier) && variables.entries.endsWith('\n') &&
        sets.equivalent(variables.entries.substring(size(variables.earlier)).split('\n'),
        [''] + variables.changed.map(entry, variables.user + '\t' + entry)))
      message: >-
        another user's edit is yet to reach Git, and no controller answered to tell it from this one; try again
    - expression: >-
        (variables.created || !('created-by' in variables.written)) &&
        (variables.edits || !variables.written.exists(key, key.startsWith('edited-')))
      reason: Forbidden
      message: >-
        lanai.dev/created-by can be set only by a creation, and lanai.dev/edited-by and lanai.dev/edited-entries
        only by an edit of the spec
    - expression: >-
        variables.waiting == '' || ['lanai.dev/created-by', 'lanai.dev/edited-by', 'lanai.dev/edited-entries']
        .all(key, key in variables.now || !(key in variables.before))
      reason: Forbidden
      message: >-
        lanai.dev/created-by, lanai.dev/edited-by and lanai.dev/edited-entries must stay until the edits have
        reached Git
    - expression: "!('moved-by' in variables.written) || variables.now['lanai.dev/moved-by'] == variables.signature"
      reason: Forbidden
      message: lanai.dev/moved-by can name only this generation and its user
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
    # A later webhook may edit the spec.
    reinvocationPolicy: IfNeeded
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
