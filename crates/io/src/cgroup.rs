//! The memory limits that containers and batch systems set, through Linux's control groups.

use std::fs;
use std::path::Path;

/// The names that differ between the two versions.
struct Version {
    /// Of the file system, and what its options and the process's line of membership must list.
    kind: &'static str,
    controller: &'static str,
    limit_file: &'static str,
    /// A limit in `memory.stat` that also covers the groups that a container hides.
    inherited_limit: Option<&'static str>,
    /// In `memory.stat`. A group's own figure for its usage includes the page cache, which can be reclaimed.
    in_use: [&'static str; 2],
}

const VERSIONS: [Version; 2] = [
    Version {
        kind: "cgroup",
        controller: "memory",
        limit_file: "memory.limit_in_bytes",
        inherited_limit: Some("hierarchical_memory_limit"),
        in_use: ["total_rss", "total_shmem"],
    },
    Version {
        kind: "cgroup2",
        controller: "",
        limit_file: "memory.max",
        inherited_limit: None,
        in_use: ["anon", "shmem"],
    },
];

/// The bytes that are left under the tightest limit of this process's group and those above it.
pub(crate) fn room() -> Option<u64> {
    let text = |path| fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    room_given(&text("/proc/self/cgroup")?, &text("/proc/self/mountinfo")?)
}

fn room_given(memberships: &str, mounts: &str) -> Option<u64> {
    let under_each = VERSIONS.iter().flat_map(|version| mounts.lines().map(move |mount| (version, mount)));
    under_each.filter_map(|(version, mount)| version.room_under(mount, memberships)).min()
}

impl Version {
    /// `mount` is a line of `mountinfo`.
    fn room_under(&self, mount: &str, memberships: &str) -> Option<u64> {
        let lists_controller = |list: &str| list.split(',').any(|name| name == self.controller);
        let (place, source) = mount.split_once(" - ")?;
        let (kind, options) = (source.split(' ').next()?, source.rsplit(' ').next()?);
        if kind != self.kind || !(self.controller.is_empty() || lists_controller(options)) {
            return None;
        }
        let group = memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            lists_controller(controllers).then_some(Path::new(group))
        })?;
        let mut paths =
            place.split(' ').skip(3).map(|path| path.replace("\\040", " ").replace("\\134", "\\"));
        // A container may mount only its own part of the tree.
        let (mounted_group, folder) = (paths.next()?, paths.next()?);
        let below = group.strip_prefix(mounted_group).ok()?;
        below.ancestors().filter_map(|group| self.room_in(&Path::new(&folder).join(group))).min()
    }

    fn room_in(&self, group: &Path) -> Option<u64> {
        let own_limit: u64 = fs::read_to_string(group.join(self.limit_file)).ok()?.trim().parse().ok()?;
        let statistics = fs::read_to_string(group.join("memory.stat")).unwrap_or_default();
        let figure = |name: &str| {
            statistics
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse::<u64>().ok())
        };
        let limit = own_limit.min(self.inherited_limit.and_then(figure).unwrap_or(u64::MAX));
        Some(limit.saturating_sub(self.in_use.into_iter().filter_map(figure).sum()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `mounts`, `@` stands for the folder that holds the files.
    fn room_with(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::Builder::new().prefix("control groups").tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, contents).unwrap();
        }
        room_given(memberships, &mounts.replace('@', &root.path().to_str().unwrap().replace(' ', "\\040")))
    }

    #[test]
    fn the_tightest_group_above_a_task_counts_without_its_page_cache() {
        let mounts = "22 1 8:1 / / rw - ext4 /dev/sda rw\n30 22 0:26 / @ rw shared:4 - cgroup2 cgroup2 rw\n";
        let files = [
            ("slurm/memory.max", "9000\n"),
            ("slurm/memory.stat", "anon 5000\n"),
            ("slurm/job/memory.max", "1000\n"),
            ("slurm/job/memory.stat", "anon_thp 7\nanon 300\nfile 690\nshmem 50\n"),
            ("slurm/job/task/memory.max", "max\n"),
            ("slurm/other/memory.max", "8000\n"),
            ("free/memory.max", "max\n"),
        ];
        assert_eq!(room_with("0::/slurm/job/task\n", mounts, &files), Some(650));
        assert_eq!(room_with("0::/slurm/other\n", mounts, &files), Some(4000));
        assert_eq!(room_with("0::/free\n", mounts, &files), None);
    }

    #[test]
    fn version_1_counts_beside_an_idle_version_2() {
        let mounts = "31 30 0:27 / @/unified rw - cgroup2 cgroup2 rw\n\
                      32 30 0:28 / @/cpu rw - cgroup cgroup rw,cpu\n\
                      33 30 0:29 / @/memory rw - cgroup cgroup rw,memory\n";
        let files = [
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/pbs/job:7/memory.limit_in_bytes", "1000\n"),
            ("memory/pbs/job:7/memory.stat", "rss 1\ntotal_cache 500\ntotal_rss 300\ntotal_shmem 50\n"),
        ];
        assert_eq!(room_with("5:cpu:/\n4:memory:/pbs/job:7\n0::/\n", mounts, &files), Some(650));
    }

    #[test]
    fn a_container_sees_its_own_group_at_the_top() {
        let mounts = "33 30 0:29 /pod/one @ ro - cgroup cgroup rw,cpu,memory\n";
        let files = [
            ("memory.limit_in_bytes", "1000\n"),
            ("memory.stat", "hierarchical_memory_limit 800\ntotal_rss 100\n"),
        ];
        assert_eq!(room_with("4:cpu,memory:/pod/one\n", mounts, &files), Some(700));
        let mounts = "30 22 0:26 / @ ro - cgroup2 cgroup rw\n";
        assert_eq!(room_with("0::/\n", mounts, &[("memory.max", "1000\n")]), Some(1000));
    }
}
