//! Built-in TLS, with a certificate that can be renewed while the service runs.

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use roundtable_config::HttpSettings;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use crate::StartError;

#[derive(Debug)]
pub(crate) struct Certificate(RwLock<Arc<CertifiedKey>>);

impl Certificate {
    /// The certificate that the settings name, if they name one.
    pub(crate) fn load(settings: &HttpSettings) -> Result<Option<Arc<Self>>, StartError> {
        Ok(read(settings)?.map(|key| Arc::new(Self(RwLock::new(key)))))
    }

    /// Reads the files again. After an error the old certificate stays.
    pub(crate) fn renew(&self, settings: &HttpSettings) -> Result<(), StartError> {
        if let Some(key) = read(settings)? {
            *self.0.write().unwrap_or_else(PoisonError::into_inner) = key;
        }
        Ok(())
    }

    pub(crate) fn server_config(self: Arc<Self>) -> Result<ServerConfig, StartError> {
        let builder = ServerConfig::builder_with_provider(Arc::new(default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| StartError::Tls(error.to_string()))?;
        Ok(builder.with_no_client_auth().with_cert_resolver(self))
    }
}

impl ResolvesServerCert for Certificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.read().unwrap_or_else(PoisonError::into_inner).clone())
    }
}

fn read(settings: &HttpSettings) -> Result<Option<Arc<CertifiedKey>>, StartError> {
    let (Some(chain_file), Some(key_file)) = (&settings.tls_certificate, &settings.tls_key) else {
        return Ok(None);
    };
    let chain = CertificateDer::pem_file_iter(chain_file)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) })
        .map_err(|error| unreadable(chain_file, "certificate", error))?;
    let key =
        PrivateKeyDer::from_pem_file(key_file).map_err(|error| unreadable(key_file, "private key", error))?;
    let certified = CertifiedKey::from_der(chain, key, &default_provider()).map_err(|error| {
        StartError::Tls(format!(
            "{} is not a usable key for {}: {error}",
            key_file.display(),
            chain_file.display()
        ))
    })?;
    Ok(Some(Arc::new(certified)))
}

/// The parser's own message may quote a line of the key.
fn unreadable(file: &Path, what: &str, error: pem::Error) -> StartError {
    StartError::Tls(match error {
        pem::Error::Io(error) => format!("{} cannot be read: {error}", file.display()),
        _ => format!("{} holds no {what} in PEM form", file.display()),
    })
}
