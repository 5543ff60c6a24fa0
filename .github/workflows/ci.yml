name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: "0"
  RUST: "1.95.0"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUST" --profile default && rustup default "$RUST"
      - if: runner.os == 'Linux'
        run: .ci/run
      - if: runner.os == 'macOS'
        run: brew install fish direnv
      # The other end-to-end tests need Xvfb, or compare pixels with Mesa's.
      - if: runner.os != 'Linux'
        run: |
          cargo build --locked --workspace --bins --example standin
          cargo test --locked --workspace --no-fail-fast --lib
          cargo test --locked --workspace --test e2e -- platform::

  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu, so that the packages need the oldest C library.
        os: [ubuntu-22.04, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - if: runner.os == 'Windows'
        run: choco install nsis --no-progress

      # A step of its own, so that no dependency's build script sees a secret.
      - name: Build
        run: cargo build --locked --release --bins --package perseverance --features launcher

      - name: Package, and sign if there is a certificate
        env:
          CERTIFICATE: ${{ runner.os == 'macOS' && secrets.MACOS_CERTIFICATE || runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE || '' }}
          MACOS_CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          MACOS_SIGNING_IDENTITY: ${{ secrets.MACOS_SIGNING_IDENTITY }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
          WINDOWS_CERTIFICATE_PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          file="$RUNNER_TEMP/certificate.pfx"
          if [ -n "$CERTIFICATE" ]; then
            base64 --decode <<<"$CERTIFICATE" >"$file"
            export WINDOWS_CERTIFICATE="$file"
          fi
          if [ -n "$CERTIFICATE" ] && [ "$RUNNER_OS" = macOS ]; then
            keychain="$RUNNER_TEMP/signing.keychain-db" password="$(uuidgen)"
            security create-keychain -p "$password" "$keychain"
            security unlock-keychain -p "$password" "$keychain"
            security import "$file" -f pkcs12 -k "$keychain" -P "$MACOS_CERTIFICATE_PASSWORD" -T /usr/bin/codesign
            security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" >/dev/null
            security list-keychains -d user -s "$keychain"
          fi
          app/package/build target/release

      - name: Install and launch (Linux)
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq xvfb ./target/packages/*.deb
          xvfb-run -a .ci/smoke /usr/bin/perseverance
      - name: Install and launch (macOS)
        if: runner.os == 'macOS'
        run: |
          hdiutil attach target/packages/*.dmg -mountpoint "$RUNNER_TEMP/image"
          cp -R "$RUNNER_TEMP/image/perseverance.app" /Applications/
          .ci/smoke /Applications/perseverance.app/Contents/MacOS/perseverance
      - name: Install and launch (Windows)
        if: runner.os == 'Windows'
        run: |
          setup=(target/packages/*-setup.exe)
          MSYS_NO_PATHCONV=1 "${setup[0]}" /S
          .ci/smoke "$LOCALAPPDATA/Programs/perseverance/perseverance.exe"

      - uses: actions/upload-artifact@v4
        with:
          name: perseverance-${{ matrix.os }}
          path: target/packages/
          if-no-files-found: error
