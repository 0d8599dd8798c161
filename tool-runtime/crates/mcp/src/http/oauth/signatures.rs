//! Has jsonwebtoken check signatures with ring, which TLS needs anyway. Each of its own backends
//! would be a second cryptography library to build.

use jsonwebtoken::crypto::{CryptoProvider, JwtVerifier, KeyUtils};
use jsonwebtoken::errors::{ErrorKind, Result};
use jsonwebtoken::signature::{Error, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind};
use ring::signature::{self as schemes, RsaPublicKeyComponents, UnparsedPublicKey};

static RING: CryptoProvider = CryptoProvider {
    signer_factory: |_, _| Err(ErrorKind::InvalidAlgorithm.into()),
    verifier_factory: verifier,
    key_utils: KeyUtils::new_unimplemented(),
};

/// A provider that the program has chosen, by installing it or by a feature, stays.
pub(super) fn install() {
    if CryptoProvider::try_get_default().is_none() {
        let _ = RING.install_default();
    }
}

fn verifier(algorithm: &Algorithm, key: &DecodingKey) -> Result<Box<dyn JwtVerifier>> {
    Ok(Box::new(PublicKey(*algorithm, key.clone())))
}

struct PublicKey(Algorithm, DecodingKey);

impl JwtVerifier for PublicKey {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl Verifier<Vec<u8>> for PublicKey {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> std::result::Result<(), Error> {
        let verdict = match self.1.kind() {
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                let scheme = match self.0 {
                    Algorithm::RS256 => &schemes::RSA_PKCS1_2048_8192_SHA256,
                    Algorithm::RS384 => &schemes::RSA_PKCS1_2048_8192_SHA384,
                    Algorithm::RS512 => &schemes::RSA_PKCS1_2048_8192_SHA512,
                    Algorithm::PS256 => &schemes::RSA_PSS_2048_8192_SHA256,
                    Algorithm::PS384 => &schemes::RSA_PSS_2048_8192_SHA384,
                    Algorithm::PS512 => &schemes::RSA_PSS_2048_8192_SHA512,
                    _ => return Err(Error::new()),
                };
                // Some issuers write the modulus with a sign byte, which ring refuses.
                let (n, e) = (n.strip_prefix(&[0]).unwrap_or(n), e.as_slice());
                RsaPublicKeyComponents { n, e }.verify(scheme, message, signature)
            }
            DecodingKeyKind::SecretOrDer(point) => {
                let scheme: &dyn schemes::VerificationAlgorithm = match self.0 {
                    Algorithm::ES256 => &schemes::ECDSA_P256_SHA256_FIXED,
                    Algorithm::ES384 => &schemes::ECDSA_P384_SHA384_FIXED,
                    Algorithm::EdDSA => &schemes::ED25519,
                    _ => return Err(Error::new()),
                };
                UnparsedPublicKey::new(scheme, point).verify(message, signature)
            }
        };
        verdict.map_err(|_| Error::new())
    }
}
