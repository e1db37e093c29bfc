name: ci
on: [push, pull_request]
jobs:
  linux:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        script: [run, cross]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup update stable
      - run: .ci/${{ matrix.script }}
  linux-arm:
    runs-on: ubuntu-24.04-arm
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo xtask check --setup --link all --detect all
      - run: cargo test --locked --workspace --test builtins --test abi --test lab
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: brew install llvm opencl-headers spirv-tools
      - run: cargo clippy --locked --workspace -- -D warnings
      # The loader mode would run on Apple's driver.
      - run: |
          CPATH="$(brew --prefix opencl-headers)/include"
          CACL_CLANG="$(brew --prefix llvm)/bin/clang"
          export CPATH CACL_CLANG
          cargo xtask check --link direct,static --detect all --min-launches 1
  windows:
    runs-on: windows-2025
    steps:
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - run: rustup update stable
      - run: vcpkg install opencl "spirv-tools[tools]" --triplet x64-windows
      - run: cargo clippy --locked --workspace -- -D warnings
      - run: |
          $installed = "$env:VCPKG_INSTALLATION_ROOT\installed\x64-windows"
          $env:INCLUDE += ";$installed\include"
          $env:PATH += ";$installed\tools\spirv-tools"
          cargo xtask check --link direct,static --detect all --min-launches 1
