//! Version 3 JSON keystores. alloy's reader rejects those that ethers writes.

use aes::Aes128;
use aes::cipher::{KeyIvInit, StreamCipher};
use alloy_primitives::{B128, B256, Bytes, keccak256};
use serde::Deserialize;

const MALFORMED: &str = "the file is not a version 3 JSON keystore";
/// Four times what geth asks for by default.
const MAX_SCRYPT_BYTES: u128 = 1 << 30;

#[derive(Deserialize)]
struct Keystore {
    #[serde(alias = "Crypto")]
    crypto: Crypto,
}

#[derive(Deserialize)]
struct Crypto {
    #[serde(flatten)]
    cipher: Cipher,
    #[serde(flatten)]
    kdf: Kdf,
    ciphertext: B256,
    mac: B256,
}

#[derive(Deserialize)]
#[serde(tag = "cipher", content = "cipherparams")]
enum Cipher {
    #[serde(rename = "aes-128-ctr")]
    Aes128Ctr { iv: B128 },
}

#[derive(Deserialize)]
#[serde(tag = "kdf", content = "kdfparams", rename_all = "lowercase")]
enum Kdf {
    Scrypt { salt: Bytes, n: u64, r: u32, p: u32 },
    Pbkdf2 { salt: Bytes, c: u32 },
}

pub(super) fn decrypt(json: &str, password: &str) -> Result<B256, &'static str> {
    let Keystore { crypto } = serde_json::from_str(json).map_err(|_| MALFORMED)?;
    let mut derived = [0; 32];
    match crypto.kdf {
        Kdf::Scrypt { n, r, .. }
            if !n.is_power_of_two() || 128 * u128::from(n) * u128::from(r) > MAX_SCRYPT_BYTES =>
        {
            return Err(MALFORMED);
        }
        Kdf::Scrypt { salt, n, r, p } => {
            let params = scrypt::Params::new(n.ilog2() as u8, r, p).map_err(|_| MALFORMED)?;
            scrypt::scrypt(password.as_bytes(), &salt, &params, &mut derived)
                .map_err(|_| MALFORMED)?;
        }
        Kdf::Pbkdf2 { salt, c } => {
            pbkdf2::pbkdf2_hmac::<pbkdf2::sha2::Sha256>(password.as_bytes(), &salt, c, &mut derived)
        }
    }
    let (cipher_key, mac_key) = derived.split_at(16);
    if keccak256([mac_key, crypto.ciphertext.as_slice()].concat()) != crypto.mac {
        return Err("the keystore's password is wrong");
    }
    let (Cipher::Aes128Ctr { iv }, mut key) = (crypto.cipher, crypto.ciphertext);
    ctr::Ctr128BE::<Aes128>::new(cipher_key.into(), &iv.0.into())
        .apply_keystream(key.as_mut_slice());
    Ok(key)
}
