pub fn execute() -> anyhow::Result<u8> {
    todo!()
}
