# What the conformance suite tests and this server does not offer.
server:
  # Logging
  - logging-set-level
  - tools-call-with-logging
  # Sampling
  - tools-call-sampling
