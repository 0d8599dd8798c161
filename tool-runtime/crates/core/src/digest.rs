//! The hash behind idempotency records and the names of questions.

/// The SHA-256 of `parts`, one after the other. It is part of the stored format.
pub(crate) fn sha256(parts: &[&str]) -> [u8; 32] {
    let mut hash = hmac_sha256::Hash::new();
    parts.iter().for_each(|part| hash.update(part));
    hash.finalize()
}

/// As [`sha256`], for what someone who reads the store must not guess: it takes a few milliseconds,
/// and cannot be computed without `key`.
pub(crate) fn stretched(key: &[u8], parts: &[&str]) -> [u8; 32] {
    const ROUNDS: usize = 10_000;
    let keyed = hmac_sha256::HMAC::mac(sha256(parts), key);
    (0..ROUNDS).fold(keyed, |hash, _| hmac_sha256::Hash::hash(&hash))
}
