# What the conformance suite tests and this server does not offer.
server:
  # Logging
  - logging-set-level
  - tools-call-with-logging
  # Sampling
  - tools-call-sampling
  # Resources
  - resources-list
  - resources-read-binary
  - resources-read-text
  - resources-subscribe
  - resources-templates-read
  - resources-unsubscribe
  # Prompts, and the completion of their arguments
  - completion-complete
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - prompts-list
