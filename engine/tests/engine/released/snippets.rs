//! What the first release exported from `scapi_engine::snippets`.

use scapi_engine::snippets::*;

use super::*;

implements!(Listing: Debug, Clone, Default);
public_struct!(Listing { snippets: Vec<Snippet>, warnings: Vec<String> });
signature!(Listing::search(this: &Listing, query: &str) -> Value);

implements!(Effect: Debug, Clone, Copy, PartialEq, Eq, Serialize, DeserializeOwned);
variants!(Effect: Read, Write, Destructive);
signature!(Effect::as_str(this: Effect) -> &'static str);

implements!(Snippet: Debug, Clone, PartialEq, Serialize, DeserializeOwned);
public_struct!(Snippet {
    name: String, description: String, effect: Effect, input_schema: Value, code: String,
    saved_at: Option<String>,
});
signature!(Snippet::check_input(this: &Snippet, input: Option<&Value>) -> Result<(), Failure>);

implements!(Snippets: Debug, Clone);
signature!(Snippets::new(folder: Option<PathBuf>) -> Snippets);
signature!(Snippets::list(this: &Snippets) -> Listing);
signature!(Snippets::get(this: &Snippets, name: &str) -> Result<Snippet, Failure>);
signature!(Snippets::save(this: &Snippets, snippet: Snippet) -> Result<(), Failure>);
signature!(Snippets::remove(this: &Snippets, name: &str) -> Result<(), Failure>);

// It has no default, so a host writes every field.
const _: fn(String, String, String) -> Snippet = |name, description, code| Snippet {
    name,
    description,
    effect: Effect::Read,
    input_schema: Value::Null,
    code,
    saved_at: None,
};
