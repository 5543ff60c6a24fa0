//! Gives the Windows executables their icon, version and manifest.

fn main() -> std::io::Result<()> {
    let (icon, manifest) = ("../assets/icon/icon.ico", "package/windows.manifest");
    println!("cargo::rerun-if-changed={icon}\ncargo::rerun-if-changed={manifest}");
    if std::env::var_os("CARGO_CFG_WINDOWS").is_none() {
        return Ok(());
    }
    winresource::WindowsResource::new().set_icon(icon).set_manifest_file(manifest).compile()
}
