# With no git host, only uploads are accepted. Overlays replace this file.
hosts: []
