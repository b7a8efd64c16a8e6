#[derive(clap::Args)]
pub struct Arguments {}

pub fn execute(_arguments: &Arguments) -> anyhow::Result<u8> {
    anyhow::bail!("this version cannot diff")
}
