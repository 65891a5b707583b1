//! Drops the parts of the ZSTD library that the linker must keep but tightwire never runs.

use walrus::Module;

/// The library has a copy of each match finder for each way to hold earlier content: in a
/// dictionary, or in another buffer of a stream. It picks one from a table, so all look used.
/// tightwire compresses one whole buffer with no dictionary, which needs none of these.
const UNUSED_VARIANTS: [&str; 3] = ["_extDict", "_dictMatchState", "_dedicatedDictSearch"];

/// `zstd-sys` exports its stand-ins for the C library, although only the C code calls them.
const SHIM_PREFIX: &str = "rust_zstd_wasm_shim_";

pub fn zstd(module: &mut Module) {
    let unused = module.funcs.iter().filter(|function| {
        let name = function.name.as_deref().unwrap_or_default();
        name.starts_with("ZSTD_") && UNUSED_VARIANTS.iter().any(|variant| name.contains(variant))
    });
    for id in unused.map(|function| function.id()).collect::<Vec<_>>() {
        let mut body = module.funcs.get_mut(id).kind.unwrap_local_mut().builder_mut().func_body();
        body.instrs_mut().clear();
        body.unreachable();
    }

    let shims = module.exports.iter().filter(|export| export.name.starts_with(SHIM_PREFIX));
    for id in shims.map(|export| export.id()).collect::<Vec<_>>() {
        module.exports.delete(id);
    }
    walrus::passes::gc::run(module);
}
