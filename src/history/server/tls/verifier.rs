//! Judging the server's certificate.
//!
//! rustls does so by the web's rules, which reject what the recipes in PostgreSQL's manual make: a
//! certificate that is its own authority, one of X.509 v1, and a host in the common name alone.
//! These three are accepted here, but only on the word of the user's own file of roots.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage, NameConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

type Checked<T> = Result<T, rustls::Error>;
type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

#[derive(Debug)]
pub(super) struct Trust {
    store: RootCertStore,
    /// The roots in the user's file.
    own: Vec<Certificate>,
}

impl Trust {
    pub fn system() -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        Self { store, own: Vec::new() }
    }

    pub fn own(mut roots: Vec<CertificateDer>) -> Self {
        let parsed = |root: &CertificateDer| Certificate::from_der(root).ok();
        roots.retain(|root| parsed(root).is_none_or(|root| is_current(&root, UnixTime::now())));
        let (own, mut store) = (roots.iter().filter_map(parsed).collect(), RootCertStore::empty());
        store.add_parsable_certificates(roots);
        Self { store, own }
    }

    /// Whether a certificate is one of the user's roots, or is of v1 and leads to one through the
    /// chain in the order sent.
    fn vouches_for(
        &self,
        certificate: &Certificate,
        chain: &[Certificate],
        by: Algorithms,
    ) -> bool {
        if self.own.contains(certificate) {
            return true;
        }
        let has_root = |own| self.own.iter().any(|root| has_signed(root, own, by));
        let mut last = certificate;
        for (below, next) in chain.iter().enumerate() {
            if has_root(last) || !is_authority(next, below) || !has_signed(next, last, by) {
                break;
            }
            last = next;
        }
        certificate.tbs_certificate.version == Version::V1 && has_root(last)
    }

    /// Whether a certificate has no alternative names, and has the host for its common name.
    fn has_common_name(&self, certificate: &Certificate, host: &str) -> bool {
        let body = &certificate.tbs_certificate;
        let mut parts = body.subject.0.iter().flat_map(|part| part.0.iter());
        let name = parts.find(|part| part.oid == COMMON_NAME).map(|part| part.value.value());
        let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
        let is_host =
            |own: &str| name.is_some_and(|name| name.eq_ignore_ascii_case(own.as_bytes()));
        (is_host(host) || wildcard.as_deref().is_some_and(is_host))
            && matches!(body.get::<SubjectAltName>(), Ok(None))
            && !self.own.is_empty()
    }
}

fn has_signed(issuer: &Certificate, certificate: &Certificate, by: Algorithms) -> bool {
    let body = &certificate.tbs_certificate;
    let (Some(key), Ok(message)) = (key_of(issuer), body.to_der()) else { return false };
    issuer.tbs_certificate.subject == body.issuer
        && is_unconstrained(issuer)
        && is_signed(&key, by, &message, certificate.signature.raw_bytes())
}

/// Whether a certificate may sign others, with so many authorities below it, and on no condition
/// that is not checked here.
fn is_authority(certificate: &Certificate, below: usize) -> bool {
    let body = &certificate.tbs_certificate;
    let Ok(Some((_, basic))) = body.get::<BasicConstraints>() else { return false };
    let mut critical = body.extensions.iter().flatten().filter(|own| own.critical);
    basic.ca
        && basic.path_len_constraint.is_none_or(|most| below <= most.into())
        && body.get::<KeyUsage>().is_ok_and(|usage| usage.is_none_or(|own| own.1.key_cert_sign()))
        && critical.all(|own| [BasicConstraints::OID, KeyUsage::OID].contains(&own.extn_id))
        && is_current(certificate, UnixTime::now())
}

/// rustls applies an authority's name constraints to alternative names only.
fn is_unconstrained(authority: &Certificate) -> bool {
    matches!(authority.tbs_certificate.get::<NameConstraints>(), Ok(None))
}

fn is_current(certificate: &Certificate, now: UnixTime) -> bool {
    let validity = certificate.tbs_certificate.validity;
    let [from, to] =
        [validity.not_before, validity.not_after].map(|own| own.to_unix_duration().as_secs());
    (from..=to).contains(&now.as_secs())
}

fn key_of(certificate: &Certificate) -> Option<SubjectPublicKeyInfoDer<'static>> {
    Some(certificate.tbs_certificate.subject_public_key_info.to_der().ok()?.into())
}

fn servers_key(certificate: &CertificateDer) -> Checked<SubjectPublicKeyInfoDer<'static>> {
    ParsedCertificate::try_from(certificate).map(|parsed| parsed.subject_public_key_info()).or_else(
        |cause| Certificate::from_der(certificate).ok().as_ref().and_then(key_of).ok_or(cause),
    )
}

fn is_signed(
    key: &SubjectPublicKeyInfoDer,
    by: Algorithms,
    message: &[u8],
    signature: &[u8],
) -> bool {
    webpki::RawPublicKeyEntity::try_from(key).is_ok_and(|key| {
        by.iter().any(|algorithm| key.verify_signature(*algorithm, message, signature).is_ok())
    })
}

#[derive(Debug)]
pub(super) struct Verifier {
    /// `None` encrypts without asking who the server is.
    pub trust: Option<Trust>,
    pub checks_name: bool,
    pub algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        chain: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let (strict, all) = (ParsedCertificate::try_from(certificate), self.algorithms.all);
        let lenient = Certificate::from_der(certificate).ok();
        if lenient.as_ref().is_some_and(|own| !is_current(own, now)) {
            return Err(CertificateError::Expired.into());
        }
        let sent: Vec<_> = chain.iter().map_while(|own| Certificate::from_der(own).ok()).collect();
        if !lenient.as_ref().is_some_and(|own| trust.vouches_for(own, &sent, all)) {
            let strict = strict.as_ref().map_err(|_| CertificateError::UnknownIssuer)?;
            verify_server_cert_signed_by_trust_anchor(strict, &trust.store, chain, now, all)?;
        }
        let has_common_name = || {
            lenient.is_some_and(|own| trust.has_common_name(&own, &host.to_str()))
                && sent.len() == chain.len()
                && trust.own.iter().chain(&sent).all(is_unconstrained)
        };
        if self.checks_name && !has_common_name() {
            verify_server_name(&strict.map_err(|_| CertificateError::NotValidForName)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        let key = servers_key(certificate)?;
        let scheme = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        match scheme.is_some_and(|(_, by)| is_signed(&key, by, message, signed.signature())) {
            true => Ok(HandshakeSignatureValid::assertion()),
            false => Err(CertificateError::BadSignature.into()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        verify_tls13_signature_with_raw_key(
            message,
            &servers_key(certificate)?,
            signed,
            &self.algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
