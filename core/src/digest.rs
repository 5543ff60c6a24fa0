//! Digests as text.

use sha2::{Digest, Sha256};

/// 64 hexadecimal digits. Any prefix of them serves as a shorter name.
pub fn sha256(data: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(data))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
