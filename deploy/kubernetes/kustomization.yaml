# See docs/deploying.md. The namespace, its two Secrets and Postgres are yours to make.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: countersign

resources:
  - api.yaml
  - worker.yaml
  - runner.yaml

images:
  - name: countersign
    newName: registry.example.com/countersign
    newTag: TAG
  - name: countersign-runner
    newName: registry.example.com/countersign-runner
    newTag: TAG

# The API and the workers share these. A change restarts both.
configMapGenerator:
  - name: countersign
    literals:
      - COUNTERSIGN_PUBLIC_URL=https://agents.example.com
      - COUNTERSIGN_APPROVERS=keys
