//! A tenant's id, from any of its spellings.

/// A B2C Commerce instance, such as `abcd_001`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tenant {
    organization_id: String,
}

const ORGANIZATION_PREFIX: &str = "f_ecom_";

impl Tenant {
    /// Reads `abcd_001`, `abcd-001`, `f_ecom_abcd_001` or the instance's hostname.
    pub fn parse(text: &str) -> Option<Self> {
        let label = text.trim().split('.').next()?.to_ascii_lowercase().replace('-', "_");
        let id = label.strip_prefix(ORGANIZATION_PREFIX).unwrap_or(&label);
        // The id goes into paths and scopes unescaped.
        let plain = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        plain.then(|| Self { organization_id: format!("{ORGANIZATION_PREFIX}{id}") })
    }

    /// As in the tenant scope: `abcd_001`.
    pub fn id(&self) -> &str {
        &self.organization_id[ORGANIZATION_PREFIX.len()..]
    }

    /// As in paths: `f_ecom_abcd_001`.
    pub fn organization_id(&self) -> &str {
        &self.organization_id
    }

    /// Whether the id ends in `_prd`.
    pub fn is_production(&self) -> bool {
        self.organization_id.ends_with("_prd")
    }
}
