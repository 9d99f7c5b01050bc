current-context: a
contexts: [{name: a, context: {cluster: c, user: u, namespace: team}}]
clusters:
- name: c
  cluster:
    server: https://[::1]:6443/prefix/
    tls-server-name: api.test
    proxy-url: socks5://127.0.0.1:1080
    certificate-authority-data: YQ==
    extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: x}}]
users:
- name: u
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: ./login
      args: [a]
      env: [{name: A, value: b}]
      interactiveMode: Never
      provideClusterInfo: true
