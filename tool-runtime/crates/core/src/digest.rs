//! The hash behind idempotency records, the names of questions and what stores index by.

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

/// The first eight bytes of [`sha256`], as a number.
pub(crate) fn short(parts: &[&str]) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = sha256(parts);
    u64::from_be_bytes([a, b, c, d, e, f, g, h])
}
