# What the conformance suite tests and this server does not offer.
server:
  # Sampling. A missing capability is refused as these ask, but the one named is elicitation.
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  # Roots, and sampling with roots
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
