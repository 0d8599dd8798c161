//! The hash behind idempotency records and the names of questions.

/// The SHA-256 of `parts`, one after the other. It is part of the stored format.
pub(crate) fn sha256(parts: &[&str]) -> [u8; 32] {
    let mut hash = hmac_sha256::Hash::new();
    parts.iter().for_each(|part| hash.update(part));
    hash.finalize()
}
