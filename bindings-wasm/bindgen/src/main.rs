//! Usage: tightwire-bindgen MODULE FOLDER
//!
//! Does the work of the `wasm-bindgen` command, at the version in our lock file, and drops
//! code that no call can reach.

mod prune;

use std::env;
use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: tightwire-bindgen MODULE FOLDER".into());
    };
    let mut output = Bindgen::new()
        .input_path(module)
        .out_name("tightwire")
        .web(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate_output()?;
    prune::zstd(output.wasm_mut());
    Ok(output.emit(folder)?)
}
