use crate::*;

const ASSEMBLY: &str = "; Version: 1.2
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k \"k\"
%void = OpTypeVoid
%type = OpTypeFunction %void
%k = OpFunction %void None %type
%entry = OpLabel
OpReturn
OpFunctionEnd
";

fn assembled(text: &str) -> Result<Vec<u32>, Error> {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("k.spvasm"), text);
    assemble(&dir.path().join("k.spvasm"))
}

#[test]
fn assembly_keeps_its_version_however_it_was_saved() {
    let words = assembled(ASSEMBLY).unwrap();
    assert!(validated(&words).contains("; Version: 1.2"));
    let windows = format!("\u{feff}{}", ASSEMBLY.replace('\n', "\r\n"));
    assert_eq!(assembled(&windows), Ok(words));
    let log = assembled("OpNonsense").unwrap_err().to_string();
    assert!(log.contains("k.spvasm: ") && log.contains("OpNonsense"), "{log}");
}

#[test]
fn every_cut_that_loses_the_kernel_is_noticed() {
    let words = assembled(ASSEMBLY).unwrap();
    let bytes = to_bytes(&words);
    // Up to OpMemoryModel the words are a valid module with nothing in it.
    let empty_module = 4 * (5 + 2 + 2 + 3);
    for length in (4..bytes.len()).filter(|length| *length != empty_module) {
        let why = read_module(&bytes[..length]).unwrap_err();
        assert!(why.contains("truncated"), "{length}: {why}");
    }
    let swapped: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(read_module(&swapped), Ok(words));
    assert!(read_module(b"kernel void").unwrap_err().contains("magic"));
}
