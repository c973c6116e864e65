#!/bin/bash
# The checks that run.sh runs inside its virtual machine.
set -euo pipefail
export HOME=/root SLIPWAY_CACHE=/var/cache/slipway KUBECONFIG=/root/demo.kubeconfig
cd
trap 'slipway why cluster demo; kubectl get pods -A; tail /var/lib/slipway/*-host/init.log' ERR
[[ $(stat -f -c %T /sys/fs/cgroup) == cgroup2fs ]]
systemctl start basic.target

survey() {
  find /sys/fs/cgroup /var/lib -name '*slipway*'
  ip -brief link
  cut -d ' ' -f 5 /proc/self/mountinfo
  lsns --noheadings --output NS --type pid
  sysctl vm.overcommit_memory kernel.panic kernel.panic_on_oops net.ipv4.ip_forward
}
before=$(survey)

slipway doctor
slipway apply -f cluster.yaml --timeout 15m
slipway kubeconfig demo >"${KUBECONFIG}"
kubectl create -f - <<<'{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "all"}, "spec": {"limits": [{"type": "Container", "default": {"memory": "64Mi"}}]}}'
kubectl taint nodes --all node-role.kubernetes.io/control-plane-
kubectl create deployment web --image slipway.local/busybox -- sh -c 'echo hello >/tmp/index.html; exec httpd -f -h /tmp'
kubectl expose deployment web --port 80
kubectl rollout status deployment web --timeout 10m
kubectl rollout status deployment coredns -n kube-system --timeout 10m
[[ $(kubectl exec deployment/web -- cat /sys/fs/cgroup/memory.max) == 67108864 ]]
[[ $(kubectl exec deployment/web -- wget -qO- http://web.default.svc.cluster.local) == hello ]]
slipway delete cluster demo --yes
slipway plane stop
diff <(echo "${before}") <(survey)

# The same with systemd out of sight, as on a machine that has none.
echo '+cpu +cpuset' >/sys/fs/cgroup/cgroup.subtree_control
unshare --mount bash -euc '
  mount -t tmpfs none /run/systemd
  slipway apply -f machine.yaml
  timeout 3m sh -c "until slipway logs machine alone | grep hello; do sleep 2; done"
  ls -d /sys/fs/cgroup/slipway-*
  slipway delete machine alone --yes
  slipway plane stop'
diff <(echo "${before}") <(survey)
echo "All checks passed."
