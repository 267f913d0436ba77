literal_enums: true
post_hooks: []
content_type_overrides:
  image/png: application/octet-stream
  application/pdf: application/octet-stream
