# Git hosts (docs/git-hosts.md) and who may read what (docs/access.md).
# Each key of the Secret codesearch-git is a file in /etc/codesearch/git.

# hosts:
#   - name: work
#     type: gitlab
#     url: https://git.example.com
#     token_file: /etc/codesearch/git/token
#     webhook_secret_file: /etc/codesearch/git/webhook
#     groups: [platform]
#     sync_permissions: true

access:
  admins:
    groups: [codesearch-admins]
