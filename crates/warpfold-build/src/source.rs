//! Reads a user's source: which crates it names, and whether its layouts depend on the target.

use anyhow::{Context, Result, bail};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use syn::visit::{self, Visit};
use syn::{Attribute, Item};

/// The conditions of the `cfg` attributes, without spaces.
fn conditions(attributes: &[Attribute]) -> impl Iterator<Item = String> {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists
        .filter(|list| list.path.is_ident("cfg"))
        .map(|list| list.tokens.to_string().replace(' ', ""))
}

fn is_host_only(item: &Item) -> bool {
    let leading = |input: syn::parse::ParseStream<'_>| {
        Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?))
    };
    let attributes = syn::parse::Parser::parse2(leading, item.to_token_stream())
        .map(|pair| pair.0)
        .unwrap_or_default();
    conditions(&attributes)
        .any(|condition| condition == "test" || condition.contains(r#"not(target_arch="nvptx64")"#))
}

/// Every identifier in `file` that could be a crate the GPU build needs.
pub(crate) fn crates_named(file: &Path) -> Result<BTreeSet<String>> {
    let source =
        fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut names = BTreeSet::new();
    // The compiler explains a syntax error better, and does so next.
    if let Ok(parsed) = syn::parse_file(&source) {
        name_items(&parsed.items, &mut names).with_context(|| format!("in {}", file.display()))?;
    }
    Ok(names)
}

fn name_items(items: &[Item], names: &mut BTreeSet<String>) -> Result<()> {
    for item in items.iter().filter(|item| !is_host_only(item)) {
        match item {
            Item::Mod(module) => match &module.content {
                Some((_, items)) => name_items(items, names)?,
                None => bail!(
                    "`mod {};` is in another file; write it inline, or give that file to `compile`",
                    module.ident
                ),
            },
            _ => name_tokens(
                item.to_token_stream(),
                matches!(item, Item::Use(_) | Item::ExternCrate(_)),
                names,
            ),
        }
    }
    Ok(())
}

/// Collects the identifiers that begin a path, or all of them in an import.
fn name_tokens(tokens: TokenStream, import: bool, names: &mut BTreeSet<String>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_colon = |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == ':');
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => name_tokens(group.stream(), false, names),
            TokenTree::Ident(name) => {
                let continues_path = at >= 3
                    && is_colon(at - 1)
                    && is_colon(at - 2)
                    && matches!(&tokens[at - 3], TokenTree::Ident(before) if before != "use");
                if !continues_path && (import || is_colon(at + 1) && is_colon(at + 2)) {
                    names.insert(name.to_string());
                }
            }
            _ => {}
        }
    }
}

/// Refuses a `repr` struct whose fields depend on the target or the profile. The fingerprint of a
/// kernel covers size and alignment, but would miss fields that change places or types.
pub(crate) fn check_layouts(file: &Path) -> Result<()> {
    let parsed = fs::read_to_string(file).ok().and_then(|source| syn::parse_file(&source).ok());
    match parsed.and_then(|parsed| conditional_layout(&parsed)) {
        Some(name) => bail!(
            "{}: the layout of `{name}` depends on a `cfg`, so host and GPU could disagree on it; give it one \
             definition for all targets",
            file.display()
        ),
        None => Ok(()),
    }
}

fn conditional_layout(file: &syn::File) -> Option<String> {
    #[derive(Default)]
    struct Finder {
        /// Conditional definitions. One alone is harmless: the other build cannot name it.
        seen: BTreeSet<String>,
        in_conditional_module: bool,
        found: Option<String>,
    }

    fn varies(attributes: &[Attribute]) -> bool {
        let differs = ["target_", "unix", "windows", "debug_assertions", "\"std\"", "\"alloc\""];
        conditions(attributes).any(|condition| differs.iter().any(|word| condition.contains(word)))
    }

    impl Finder {
        fn define(&mut self, name: &syn::Ident, attributes: &[Attribute]) {
            if (self.in_conditional_module || varies(attributes))
                && !self.seen.insert(name.to_string())
            {
                self.found = Some(name.to_string());
            }
        }
    }

    impl Visit<'_> for Finder {
        fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
            if item.attrs.iter().any(|attribute| attribute.path().is_ident("repr")) {
                self.define(&item.ident, &item.attrs);
                if item.fields.iter().any(|field| varies(&field.attrs)) {
                    self.found = Some(item.ident.to_string());
                }
            }
        }

        fn visit_item_type(&mut self, item: &syn::ItemType) {
            self.define(&item.ident, &item.attrs);
        }

        fn visit_item_mod(&mut self, item: &syn::ItemMod) {
            let outer = self.in_conditional_module;
            self.in_conditional_module |= varies(&item.attrs);
            visit::visit_item_mod(self, item);
            self.in_conditional_module = outer;
        }
    }

    let mut finder = Finder::default();
    finder.visit_file(file);
    finder.found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_crates_of_the_device_build_are_named() {
        let source = r#"
            use ::bytemuck::Pod;
            use shapes;
            #[cfg(not(target_arch = "nvptx64"))]
            use cust::prelude::*;
            #[cfg(test)]
            mod tests { use rand::Rng; }
            fn f(rayon: f32) -> f32 { libm::tokio::sqrtf(rayon) }
        "#;
        let mut names = BTreeSet::new();
        name_items(&syn::parse_file(source).unwrap().items, &mut names).unwrap();
        assert!(
            ["bytemuck", "shapes", "libm"].iter().all(|name| names.contains(*name)),
            "{names:?}"
        );
        assert!(
            !["cust", "rand", "rayon", "tokio"].iter().any(|name| names.contains(*name)),
            "{names:?}"
        );
    }

    #[test]
    fn layouts_that_depend_on_the_target_are_found() {
        let found = |source| conditional_layout(&syn::parse_file(source).unwrap());
        assert_eq!(found("#[repr(C)] struct A { #[cfg(unix)] x: u8 }").as_deref(), Some("A"));
        assert_eq!(
            found("#[cfg(unix)] type R = f32; #[cfg(not(unix))] type R = u32;").as_deref(),
            Some("R")
        );
        assert_eq!(found(r#"#[repr(C)] struct A { #[cfg(feature = "z")] z: u8 }"#), None);
        assert_eq!(found("#[cfg(unix)] #[repr(C)] struct HostOnly(u8);"), None);
    }
}
