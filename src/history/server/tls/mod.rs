//! Setting up TLS from libpq's options and files.

mod verifier;

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::history::fault::{Fault, Stored};
use verifier::{Trust, Verifier};

/// What the server's certificate must show.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Check {
    /// As `Authority` if there is a file of roots, and otherwise nothing.
    IfRoots,
    Authority,
    /// With no file of roots, the authorities are the system's.
    AuthorityAndName,
}

pub(super) struct Tls {
    pub check: Check,
    pub roots: Option<PathBuf>,
    /// The client's own.
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub versions: RangeInclusive<u16>,
    pub names_host: bool,
}

fn unusable(option: &str, cause: impl Display) -> Fault {
    Fault::Unusable(format!("cannot set up TLS ({cause}); check `{option}`"))
}

fn certificates(option: &str, file: &Path) -> Stored<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if !found.is_empty() => Ok(found),
        Ok(_) => Err(unusable(option, format!("{} has no PEM certificate", file.display()))),
        Err(cause) => Err(unusable(option, format!("{}: {cause}", file.display()))),
    }
}

/// Whether there is a file that has none of some permissions.
pub(super) fn is_private(file: &Path, _forbidden: u32) -> bool {
    let Ok(found) = file.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&found) & _forbidden != 0 {
        return false;
    }
    found.is_file()
}

impl Tls {
    /// Reads the files each time, since certificates are renewed.
    pub fn connector(&self) -> Stored<MakeRustlsConnect> {
        #[expect(
            deprecated,
            reason = "the other provider needs CMake, and libpq has no post-quantum keys either"
        )]
        let provider = Arc::new(ring::default_provider());
        let trust = match (&self.roots, self.check) {
            (Some(file), _) => Some(Trust::own(certificates("sslrootcert", file)?)),
            (None, Check::AuthorityAndName) => Some(Trust::system()),
            (None, Check::IfRoots) => None,
            (None, Check::Authority) => {
                return Err(unusable("sslrootcert", "verify-ca needs the authority's certificate"));
            }
        };
        let verifier = Verifier {
            trust,
            checks_name: self.check == Check::AuthorityAndName,
            algorithms: provider.signature_verification_algorithms,
        };
        let mut versions = rustls::ALL_VERSIONS.to_vec();
        versions.retain(|own| self.versions.contains(&own.version.into()));
        let builder = ClientConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&versions)
            .map_err(|cause| unusable("ssl_min_protocol_version", cause))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.certificate {
            Some(file) => {
                builder.with_client_cert_resolver(Arc::new(self.identity(file, &provider)?))
            }
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.names_host;
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(MakeRustlsConnect::new(config))
    }

    /// The server judges the certificate, so it is not parsed here, and may be X.509 v1.
    fn identity(&self, certificate: &Path, provider: &CryptoProvider) -> Stored<SingleCertAndKey> {
        let chain = certificates("sslcert", certificate)?;
        let file = self.key.as_deref().filter(|file| is_private(file, 0o037));
        let file = file.ok_or_else(|| unusable("sslkey", "there is no key file of mode 0600"))?;
        let key = PrivateKeyDer::from_pem_file(file).ok();
        let key = key.and_then(|key| provider.key_provider.load_private_key(key).ok());
        let key = key.ok_or_else(|| {
            unusable("sslkey", format!("{} has no unencrypted PEM key", file.display()))
        })?;
        Ok(CertifiedKey::new(chain, key).into())
    }
}
