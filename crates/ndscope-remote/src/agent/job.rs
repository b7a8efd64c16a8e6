//! A job's folder. All that another agent needs to finish the job is in it.

use super::Folders;
use super::offer::Files;
use crate::error::unwritable;
use crate::message::{Plan, State, Waiting};
use crate::{Error, Name};
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PREFIX: &str = "job-";
const PLAN: &str = "plan.json";
const MIRROR: &str = "mirror";
/// Locked while the agent or the worker lives. It is filled with blanks at the start, so that the
/// exit status finds room on a full disk.
const STATUS: &str = "status";
const BLANK: &str = "   ";
/// Its presence asks the agent to end the worker, from any machine that shares the folder.
const STOP: &str = "stop";

pub struct Job {
    pub id: String,
    pub plan: Plan,
    folder: PathBuf,
}

/// The job of this mirror counts as running for as long as the file is open.
pub fn hold_job(mirror: &Path) -> Option<File> {
    let file = File::open(mirror.with_file_name(STATUS)).ok()?;
    file.lock_shared().ok().map(|()| file)
}

impl Job {
    pub fn create(jobs: &Path, plan: Plan) -> Result<(Self, Option<File>), Error> {
        let id = format!("{PREFIX}{:08x}", RandomState::new().hash_one(std::process::id()) as u32);
        let job = Self { folder: jobs.join(&id), id, plan };
        let private = |is_recursive| {
            let mut builder = fs::DirBuilder::new();
            builder.mode(0o700).recursive(is_recursive);
            builder
        };
        let made = private(true).create(jobs).and_then(|()| private(false).create(&job.folder));
        made.map_err(unwritable(jobs))?;
        let fill = || {
            fs::write(job.folder.join(STATUS), BLANK)?;
            let hold = hold_job(&job.mirror());
            fs::create_dir_all(job.working_folder())?;
            fs::write(job.folder.join(PLAN), serde_json::to_vec(&job.plan)?).map(|()| hold)
        };
        let hold = fill().map_err(unwritable(jobs)).inspect_err(|_| _ = job.remove())?;
        Ok((job, hold))
    }

    /// Only a folder that [`Job::create`] has made is a job, and so only such a one is ever removed.
    pub fn open(jobs: &Path, id: &OsStr) -> Option<Self> {
        let id = id.to_str()?;
        id.strip_prefix(PREFIX).filter(|it| it.bytes().all(|it| it.is_ascii_hexdigit()))?;
        let folder = jobs.join(id);
        let plan = serde_json::from_slice(&fs::read(folder.join(PLAN)).ok()?).ok()?;
        Some(Self { id: id.to_owned(), plan, folder })
    }

    /// The oldest first.
    pub fn all(jobs: &Path) -> Vec<Self> {
        let entries = fs::read_dir(jobs).into_iter().flatten().flatten();
        let mut all = Vec::from_iter(entries.filter_map(|it| Self::open(jobs, &it.file_name())));
        all.sort_by_cached_key(|it| std::cmp::Reverse(it.age()));
        all
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn mirror(&self) -> PathBuf {
        self.folder.join(MIRROR)
    }

    fn place(&self, name: Option<&Name>) -> PathBuf {
        name.map_or(self.mirror(), |it| self.mirror().join(it.path()))
    }

    pub fn working_folder(&self) -> PathBuf {
        self.place(self.plan.folder.as_ref())
    }

    /// Each with its name in an offer. Some may not exist.
    pub fn results(&self) -> Vec<(Name, PathBuf)> {
        let planned =
            self.plan.results.iter().map(|it| (it.name.clone(), self.place(it.place.as_ref())));
        let entries =
            fs::read_dir(self.working_folder()).into_iter().filter(|_| self.plan.may_capture);
        let capsules = entries.flatten().flatten().filter_map(|entry| {
            let path =
                Some(entry.path()).filter(|it| it.extension() == Some("capsule".as_ref()))?;
            let is_planned = planned.clone().any(|it| it.1 == path);
            Some((Name::try_from(entry.file_name()).ok()?, path))
                .filter(|it| !is_planned && it.1.is_dir())
        });
        planned.clone().chain(capsules).collect()
    }

    pub fn files(&self) -> Files {
        Files::list(&self.results(), true).unwrap_or_default()
    }

    fn age(&self) -> Duration {
        let planned = self.folder.join(PLAN).metadata().and_then(|it| it.modified());
        planned.ok().and_then(|it| it.elapsed().ok()).unwrap_or_default()
    }

    pub fn end(&self, status: u8) {
        let file = File::options().write(true).open(self.folder.join(STATUS));
        _ = file.and_then(|it| it.write_all_at(format!("{status:3}").as_bytes(), 0));
    }

    pub fn status(&self) -> Option<u8> {
        fs::read_to_string(self.folder.join(STATUS)).ok()?.trim().parse().ok()
    }

    /// A program may go on recording after its worker has been killed.
    pub fn state(&self, folders: &dyn Folders) -> State {
        // Where locks do not work, only a status says that the job has ended.
        let is_held = File::options().write(true).open(self.folder.join(STATUS)).is_ok_and(|it| {
            matches!(it.try_lock(), Err(TryLockError::WouldBlock | TryLockError::Error(_)))
        });
        let status = self.status();
        match is_held && status.is_none()
            || self.results().iter().any(|it| folders.is_being_written(&it.1))
        {
            true => State::Running,
            false => State::Ended(status),
        }
    }

    pub fn describe(&self, folders: &dyn Folders) -> Waiting {
        Waiting {
            job: self.id.clone(),
            command: self.plan.command.clone(),
            age_secs: self.age().as_secs(),
            state: self.state(folders),
            bytes: self.files().bytes(),
        }
    }

    pub fn ask_to_stop(&self) -> Result<(), Error> {
        if self.status().is_some() {
            return Err(Error::Other(format!(
                "the ndscope of {} has ended, and processes that it left are still recording\n\
                 end them there, or take what they have recorded so far with --now",
                self.id
            )));
        }
        let path = self.folder.join(STOP);
        fs::write(&path, "").map_err(unwritable(&path))
    }

    /// True once for each request.
    pub fn is_asked_to_stop(&self) -> bool {
        fs::remove_file(self.folder.join(STOP)).is_ok()
    }

    pub fn remove(&self) -> Result<(), Error> {
        // First, so that half a job is never offered.
        _ = fs::remove_file(self.folder.join(PLAN));
        fs::remove_dir_all(&self.folder).map_err(|cause| {
            Error::Other(format!("cannot remove {}: {cause}", self.folder.display()))
        })
    }
}
