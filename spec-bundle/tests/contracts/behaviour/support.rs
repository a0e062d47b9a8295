//! Requests and catalogs to test with.

pub fn path(api: &str, rest: &str) -> String {
    format!("/{api}/v1/organizations/f_ecom_zzzz_001/{rest}")
}
