//! TLS with libpq's levels of checking.

use std::sync::Arc;

use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio::net::TcpStream;
use tokio_postgres::{config::ChannelBinding, tls::MakeTlsConnect};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::{Address, Checks};
use crate::tool::Mistake;

#[derive(Clone)]
pub(super) struct Tls(MakeRustlsConnect);

impl Tls {
    pub fn new(address: &Address) -> Result<Self, Mistake> {
        let unreadable =
            |what: &str, cause: &dyn std::fmt::Display| Mistake::new(format!("can't read `{what}`: {cause}"));
        let certificates = |what, path: &std::path::Path| {
            CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect::<Result<Vec<_>, _>>)
                .map_err(|cause| unreadable(what, &cause))
        };
        let trusted = match &address.root_certificate {
            _ if address.checks == Checks::Nothing => Vec::new(),
            Some(path) => certificates("sslrootcert", path)?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());

        let provider = Arc::new(crypto::aws_lc_rs::default_provider());
        let verifier = Verifier {
            checks: address.checks,
            binds_channel: address.config.get_channel_binding() == ChannelBinding::Require,
            roots,
            trusted,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|cause| unreadable("sslmode", &cause))?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &address.identity {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(|cause| unreadable("sslkey", &cause))?;
                builder
                    .with_client_auth_cert(certificates("sslcert", certificate)?, key)
                    .map_err(|cause| unreadable("sslcert", &cause))?
            }
        };
        // A server requires this of a client that starts with TLS.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = address.sends_sni;
        Ok(Self(MakeRustlsConnect::new(config)))
    }

    /// It serves for any kind of stream.
    pub fn connector(&self, host: &str) -> <MakeRustlsConnect as MakeTlsConnect<TcpStream>>::TlsConnect {
        let Ok(connector) = MakeTlsConnect::<TcpStream>::make_tls_connect(&mut self.0.clone(), host);
        connector
    }
}

#[derive(Debug)]
struct Verifier {
    checks: Checks,
    binds_channel: bool,
    roots: RootCertStore,
    trusted: Vec<CertificateDer<'static>>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // A self-signed certificate that the operator has named is its own issuer, which a chain check refuses.
        if self.checks != Checks::Nothing && !self.trusted.contains(certificate) {
            verify_server_cert_signed_by_trust_anchor(
                &ParsedCertificate::try_from(certificate)?,
                &self.roots,
                chain,
                now,
                self.algorithms.all,
            )?;
        }
        if self.checks == Checks::IssuerAndName {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.unless_unchecked(crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.unless_unchecked(crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// Where any certificate will do, a signature by it proves nothing, and the old formats that can't be parsed must pass.
    /// Channel binding, though, rests on the server having the certificate's key.
    fn unless_unchecked(
        &self,
        result: Result<HandshakeSignatureValid, rustls::Error>,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.checks == Checks::Nothing && !self.binds_channel {
            Ok(HandshakeSignatureValid::assertion())
        } else {
            result
        }
    }
}
