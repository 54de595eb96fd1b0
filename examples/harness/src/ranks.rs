//! A process for each rank, on the GPUs of this machine.

use anyhow::{Context, Result, ensure};
use cudarc::driver::CudaContext;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use warpfold::Queue;
use warpfold::backend::Cudarc;
use warpfold_nccl::UniqueId;

/// Has the rank, the number of ranks, and the file that rank 0 writes the id to.
const SEAT: &str = "WARPFOLD_SEAT";

/// NCCL refuses two ranks on one GPU. With these and a host name for each, they pose as machines, and talk over the loopback.
const AS_MACHINES: [(&str, &str); 7] = [
    ("NCCL_SOCKET_IFNAME", "lo"),
    ("NCCL_NET", "Socket"),
    ("NCCL_NET_PLUGIN", "none"),
    ("NCCL_RAS_ENABLE", "0"),
    ("NCCL_P2P_DISABLE", "1"),
    ("NCCL_SHM_DISABLE", "1"),
    ("NCCL_IB_DISABLE", "1"),
];

/// Runs this program again with these `arguments`, once for each rank, and waits for all. Each finds its [`Seat`].
pub fn launch(ranks: usize, arguments: &[OsString]) -> Result<Vec<ExitStatus>> {
    let folder = tempfile::tempdir()?;
    let start = |rank| {
        let mut command = Command::new(env::current_exe()?);
        command
            .args(arguments)
            .env(SEAT, format!("{rank} {ranks} {}", folder.path().join("id").display()));
        if ranks > crate::gpus() {
            command.envs(AS_MACHINES).env("NCCL_HOSTID", format!("rank-{rank}"));
        }
        command.spawn()
    };
    let processes = (0..ranks).map(start).collect::<Result<Vec<_>, _>>()?;
    processes.into_iter().map(|mut process| Ok(process.wait()?)).collect()
}

/// One process's place among those of a [`launch`].
pub struct Seat {
    /// Its own number.
    pub rank: usize,
    /// How many there are.
    pub ranks: usize,
    id_file: PathBuf,
}

impl Seat {
    /// That of this process, if it was launched as a rank.
    pub fn own() -> Option<Self> {
        let seat = env::var(SEAT).ok()?;
        let mut words = seat.splitn(3, ' ');
        Some(Self {
            rank: words.next()?.parse().ok()?,
            ranks: words.next()?.parse().ok()?,
            id_file: words.next()?.into(),
        })
    }

    /// A queue on its GPU.
    pub fn queue(&self) -> Result<Queue<Cudarc>> {
        Ok(Queue::new(CudaContext::new(self.rank % crate::gpus())?.new_stream()?)?)
    }

    /// The id of the ranks' group, which rank 0 makes.
    pub fn id(&self) -> Result<UniqueId> {
        if self.rank == 0 {
            let (id, unfinished) = (UniqueId::new()?, self.id_file.with_extension("new"));
            fs::write(&unfinished, id.to_bytes())?;
            fs::rename(unfinished, &self.id_file)?;
        }
        let start = Instant::now();
        while !self.id_file.exists() {
            ensure!(start.elapsed() < Duration::from_secs(20), "rank 0 has not made an id");
            thread::sleep(Duration::from_millis(10));
        }
        Ok(UniqueId::from_bytes(
            fs::read(&self.id_file)?.try_into().ok().context("the id is not whole")?,
        ))
    }
}
