# Written by scripts/render-manifests. Change the chart, not this file.
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: lastcall
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
description: lastcall's own pods, which other pods pass through when they are created.
value: 1000000000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lastcall
      app.kubernetes.io/component: webhook
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lastcall-reaper
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
---
apiVersion: v1
kind: Secret
metadata:
  name: lastcall-tls
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
type: Opaque
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
data:
  config.yaml: |
    namespace: lastcall
    shim:
      image: lastcall:0.1.0
      imagePullPolicy: IfNotPresent
    version: 1
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastcall
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [lastcall]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lastcall-reaper
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lastcall
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lastcall
subjects:
  - kind: ServiceAccount
    name: lastcall
    namespace: "lastcall"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lastcall-reaper
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lastcall-reaper
subjects:
  - kind: ServiceAccount
    name: lastcall-reaper
    namespace: "lastcall"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lastcall-tls]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lastcall-reaper
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lastcall-reaper]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lastcall
subjects:
  - kind: ServiceAccount
    name: lastcall
    namespace: "lastcall"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lastcall-reaper
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lastcall-reaper
subjects:
  - kind: ServiceAccount
    name: lastcall-reaper
    namespace: "lastcall"
---
apiVersion: v1
kind: Service
metadata:
  name: lastcall-reaper
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
  ports:
    - name: http
      port: 8080
---
apiVersion: v1
kind: Service
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
  ports:
    - name: https
      port: 443
      targetPort: https
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lastcall-reaper
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: reaper
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: lastcall
      app.kubernetes.io/component: reaper
  template:
    metadata:
      labels:
        app.kubernetes.io/component: reaper
        app.kubernetes.io/name: lastcall
        app.kubernetes.io/version: 0.1.0
      annotations:
        lastcall.dev/config-checksum: "68a1d2f847c7a5e18dc61b2c8ca411e788e8585b589cacb1ce307c801d8d7f0d"
    spec:
      serviceAccountName: lastcall-reaper
      priorityClassName: "lastcall"
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - effect: NoExecute
          key: node.kubernetes.io/not-ready
          operator: Exists
          tolerationSeconds: 30
        - effect: NoExecute
          key: node.kubernetes.io/unreachable
          operator: Exists
          tolerationSeconds: 30
        - effect: NoSchedule
          key: lastcall.dev/fenced
          operator: Exists
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: reaper
          image: "lastcall:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args:
            - reap
            - --listen=:8080
            - --config=/etc/lastcall/config/config.yaml
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: HTTP}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTP}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 20m
              memory: 64Mi
          volumeMounts:
            - {name: config, mountPath: /etc/lastcall/config, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: lastcall
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lastcall
  namespace: "lastcall"
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: lastcall
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: lastcall
        app.kubernetes.io/version: 0.1.0
      annotations:
        lastcall.dev/config-checksum: "68a1d2f847c7a5e18dc61b2c8ca411e788e8585b589cacb1ce307c801d8d7f0d"
    spec:
      serviceAccountName: lastcall
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 30
      priorityClassName: "lastcall"
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - effect: NoSchedule
          key: lastcall.dev/fenced
          operator: Exists
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: lastcall
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: lastcall
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "lastcall:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args:
            - serve
            - --listen=:10250
            - --config=/etc/lastcall/config/config.yaml
            - --shutdown-delay=5s
            - --namespace=lastcall
          ports:
            - name: https
              containerPort: 10250
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            limits:
              memory: 384Mi
            requests:
              cpu: 100m
              memory: 64Mi
          volumeMounts:
            - {name: config, mountPath: /etc/lastcall/config, readOnly: true}
      volumes:
        - name: config
          configMap:
            name: lastcall
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: lastcall
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: mutate.lastcall.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: lastcall
        namespace: "lastcall"
        path: /mutate
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","lastcall"]
        - key: lastcall.dev/inject
          operator: In
          values:
          - enabled
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - key: lastcall.dev/inject
          operator: NotIn
          values: [disabled]
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        resources: ["jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: created-or-spec-changed
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec) && (!has(oldObject.spec) || object.spec != oldObject.spec)
      - name: not-the-reaper
        expression: >-
          !has(request.userInfo.username) ||
          request.userInfo.username != 'system:serviceaccount:lastcall:lastcall-reaper'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: lastcall
  labels:
    app.kubernetes.io/name: lastcall
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: enforce.validate.lastcall.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: lastcall
        namespace: "lastcall"
        path: /validate/enforce
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","lastcall"]
        - key: lastcall.dev/inject
          operator: NotIn
          values:
          - enabled
        - key: lastcall.dev/validate
          operator: In
          values:
          - enforce
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        resources: ["pods","replicationcontrollers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        resources: ["daemonsets","deployments","replicasets","statefulsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        resources: ["cronjobs","jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["jaxjobs","mpijobs","notebooks","paddlejobs","pytorchjobs","tfjobs","xgboostjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["workload.codeflare.dev"]
        apiVersions: ["*"]
        resources: ["appwrappers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: created-or-spec-changed
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec) && (!has(oldObject.spec) || object.spec != oldObject.spec)
      - name: not-the-reaper
        expression: >-
          !has(request.userInfo.username) ||
          request.userInfo.username != 'system:serviceaccount:lastcall:lastcall-reaper'
      - name: not-being-deleted
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - name: may-use-an-accelerator
        expression: >-
          !(request.resource.group in ['', 'apps', 'batch']) || !has(object.spec) ||
          [has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template.spec :
          has(object.spec.template) ? object.spec.template.spec : object.spec].exists(pod,
          has(pod.resourceClaims) ||
          ['containers', 'initContainers'].exists(field, field in pod && pod[field] != null &&
          pod[field].exists(container, has(container.resources) &&
          ['limits', 'requests'].exists(bound, bound in container.resources &&
          container.resources[bound].exists(name, name.contains('/'))))))
  - name: warn.validate.lastcall.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: lastcall
        namespace: "lastcall"
        path: /validate/warn
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","lastcall"]
        - key: lastcall.dev/inject
          operator: NotIn
          values:
          - enabled
        - key: lastcall.dev/validate
          operator: Exists
        - key: lastcall.dev/validate
          operator: NotIn
          values:
          - enforce
          - disabled
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        resources: ["pods","replicationcontrollers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        resources: ["daemonsets","deployments","replicasets","statefulsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        resources: ["cronjobs","jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["jaxjobs","mpijobs","notebooks","paddlejobs","pytorchjobs","tfjobs","xgboostjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["workload.codeflare.dev"]
        apiVersions: ["*"]
        resources: ["appwrappers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: created-or-spec-changed
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec) && (!has(oldObject.spec) || object.spec != oldObject.spec)
      - name: not-the-reaper
        expression: >-
          !has(request.userInfo.username) ||
          request.userInfo.username != 'system:serviceaccount:lastcall:lastcall-reaper'
      - name: not-being-deleted
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - name: may-use-an-accelerator
        expression: >-
          !(request.resource.group in ['', 'apps', 'batch']) || !has(object.spec) ||
          [has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template.spec :
          has(object.spec.template) ? object.spec.template.spec : object.spec].exists(pod,
          has(pod.resourceClaims) ||
          ['containers', 'initContainers'].exists(field, field in pod && pod[field] != null &&
          pod[field].exists(container, has(container.resources) &&
          ['limits', 'requests'].exists(bound, bound in container.resources &&
          container.resources[bound].exists(name, name.contains('/'))))))
  - name: enforce-injected.validate.lastcall.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: lastcall
        namespace: "lastcall"
        path: /validate/enforce/injected
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","lastcall"]
        - key: lastcall.dev/inject
          operator: In
          values:
          - enabled
        - key: lastcall.dev/validate
          operator: In
          values:
          - enforce
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        resources: ["pods","replicationcontrollers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        resources: ["daemonsets","deployments","replicasets","statefulsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        resources: ["cronjobs","jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["jaxjobs","mpijobs","notebooks","paddlejobs","pytorchjobs","tfjobs","xgboostjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["workload.codeflare.dev"]
        apiVersions: ["*"]
        resources: ["appwrappers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: created-or-spec-changed
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec) && (!has(oldObject.spec) || object.spec != oldObject.spec)
      - name: not-the-reaper
        expression: >-
          !has(request.userInfo.username) ||
          request.userInfo.username != 'system:serviceaccount:lastcall:lastcall-reaper'
      - name: not-being-deleted
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - name: may-use-an-accelerator
        expression: >-
          !(request.resource.group in ['', 'apps', 'batch']) || !has(object.spec) ||
          [has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template.spec :
          has(object.spec.template) ? object.spec.template.spec : object.spec].exists(pod,
          has(pod.resourceClaims) ||
          ['containers', 'initContainers'].exists(field, field in pod && pod[field] != null &&
          pod[field].exists(container, has(container.resources) &&
          ['limits', 'requests'].exists(bound, bound in container.resources &&
          container.resources[bound].exists(name, name.contains('/'))))))
  - name: warn-injected.validate.lastcall.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: lastcall
        namespace: "lastcall"
        path: /validate/warn/injected
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","lastcall"]
        - key: lastcall.dev/inject
          operator: In
          values:
          - enabled
        - key: lastcall.dev/validate
          operator: Exists
        - key: lastcall.dev/validate
          operator: NotIn
          values:
          - enforce
          - disabled
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        resources: ["pods","replicationcontrollers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        resources: ["daemonsets","deployments","replicasets","statefulsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        resources: ["cronjobs","jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["jaxjobs","mpijobs","notebooks","paddlejobs","pytorchjobs","tfjobs","xgboostjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["workload.codeflare.dev"]
        apiVersions: ["*"]
        resources: ["appwrappers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: created-or-spec-changed
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec) && (!has(oldObject.spec) || object.spec != oldObject.spec)
      - name: not-the-reaper
        expression: >-
          !has(request.userInfo.username) ||
          request.userInfo.username != 'system:serviceaccount:lastcall:lastcall-reaper'
      - name: not-being-deleted
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - name: may-use-an-accelerator
        expression: >-
          !(request.resource.group in ['', 'apps', 'batch']) || !has(object.spec) ||
          [has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template.spec :
          has(object.spec.template) ? object.spec.template.spec : object.spec].exists(pod,
          has(pod.resourceClaims) ||
          ['containers', 'initContainers'].exists(field, field in pod && pod[field] != null &&
          pod[field].exists(container, has(container.resources) &&
          ['limits', 'requests'].exists(bound, bound in container.resources &&
          container.resources[bound].exists(name, name.contains('/'))))))
  - name: default.validate.lastcall.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: lastcall
        namespace: "lastcall"
        path: /validate/enforce/injected
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","lastcall"]
        - key: lastcall.dev/inject
          operator: In
          values:
          - enabled
        - key: lastcall.dev/validate
          operator: DoesNotExist
    rules:
      - apiGroups: [""]
        apiVersions: ["v1"]
        resources: ["pods","replicationcontrollers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        resources: ["daemonsets","deployments","replicasets","statefulsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["v1"]
        resources: ["cronjobs","jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["jaxjobs","mpijobs","notebooks","paddlejobs","pytorchjobs","tfjobs","xgboostjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["leaderworkerset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["leaderworkersets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs","rayservices"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["trainer.kubeflow.org"]
        apiVersions: ["*"]
        resources: ["trainingruntimes"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["workload.codeflare.dev"]
        apiVersions: ["*"]
        resources: ["appwrappers"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: created-or-spec-changed
        expression: >-
          request.operation == 'CREATE' ||
          has(object.spec) && (!has(oldObject.spec) || object.spec != oldObject.spec)
      - name: not-the-reaper
        expression: >-
          !has(request.userInfo.username) ||
          request.userInfo.username != 'system:serviceaccount:lastcall:lastcall-reaper'
      - name: not-being-deleted
        expression: request.operation == 'CREATE' || !has(oldObject.metadata.deletionTimestamp)
      - name: may-use-an-accelerator
        expression: >-
          !(request.resource.group in ['', 'apps', 'batch']) || !has(object.spec) ||
          [has(object.spec.jobTemplate) ? object.spec.jobTemplate.spec.template.spec :
          has(object.spec.template) ? object.spec.template.spec : object.spec].exists(pod,
          has(pod.resourceClaims) ||
          ['containers', 'initContainers'].exists(field, field in pod && pod[field] != null &&
          pod[field].exists(container, has(container.resources) &&
          ['limits', 'requests'].exists(bound, bound in container.resources &&
          container.resources[bound].exists(name, name.contains('/'))))))
