hosts:
  - name: test
    type: git
    url: http://codesearch-git
