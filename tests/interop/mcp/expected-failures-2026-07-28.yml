# What the conformance suite tests and this server does not offer.
server:
  # Sampling. A missing capability is refused as these ask, but the one named is elicitation.
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  # Roots, and sampling with roots
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  # Resources
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  - resources-list
  - resources-read-binary
  - resources-read-text
  - resources-templates-read
  - sep-2164-resource-not-found
  # Prompts, and the completion of their arguments
  - caching:sep-2549-prompts-list-caching-hints
  - completion-complete
  - input-required-result-non-tool-request
  - prompts-get-embedded-resource
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-with-image
  - prompts-list
