// SPDX-License-Identifier: GPL-2.0-only
/* Offers: the files and JITs that a recorder is told of, and what it may do with them. */
#include "lib/harness.h"

#include <poll.h>
#include <sys/mount.h>

#define FOLDER "/dev/shm"

static struct session *session;
static struct pmusample_offer offer;
static int offers;

static void begin(void)
{
	session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	start(session);
	offers = sys(ioctl(session->fd, PMUSAMPLE_IOC_OFFERS));
}

static bool next_offer(void)
{
	ssize_t got = read(offers, &offer, sizeof(offer));

	require(got == sizeof(offer) || errno == EAGAIN, "read: %m");
	return got > 0;
}

#define find_offer(condition) ({				\
	bool found_ = false;					\
								\
	while (!found_ && next_offer())				\
		found_ = (condition);				\
	found_;							\
})

static int open_offered(void)
{
	return ioctl(offers, PMUSAMPLE_IOC_OPEN_OFFERED, &offer.serial);
}

/* Make a file, map it as code for a moment, and delete it. */
static void use_file(const char *name, mode_t mode)
{
	const char *path = text(FOLDER "/%s", name);
	int fd = sys(open(path, O_RDWR | O_CREAT | O_EXCL, mode));

	sys(write(fd, name, strlen(name)));
	sys(munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, fd, 0), 1));
	sys(unlink(path));
	close(fd);
}

/* Kernels that finish a map's record later make its offer later too. */
static void await_offer(const char *name)
{
	await(find_offer(strstr(offer.path, name)));
}

static void mount_own_folder(void)
{
	sys(unshare(CLONE_NEWNS));
	sys(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	sys(mount("offers", FOLDER, "tmpfs", 0, NULL));
}

CASE(what_is_mapped_already_is_offered_once)
{
	struct stat status;
	int count = 0;

	sys(stat("/proc/self/exe", &status));
	begin();
	require_errno(ioctl(session->fd, PMUSAMPLE_IOC_OFFERS), EBUSY);
	require_errno(read(offers, &offer, sizeof(offer) - 1), EINVAL);
	while (next_offer()) {
		EXPECT_EQ(getpid(), offer.local_pid);
		count += offer.map.inode == status.st_ino && offer.map.file_size == status.st_size;
	}
	EXPECT_EQ(1, count);
	EXPECT_EQ(0, poll(&(struct pollfd){ offers, POLLIN, 0 }, 1, 0));

	close(offers);
	offers = sys(ioctl(session->fd, PMUSAMPLE_IOC_OFFERS));
	EXPECT_TRUE(find_offer(offer.map.inode == status.st_ino));
	close(offers);
	require_errno(ioctl(session_private()->fd, PMUSAMPLE_IOC_OFFERS), ESRCH);
}

CASE(an_unused_action_does_not_widen_the_filter)
{
	session = session_private();
	set_action(session, 2, 0, U32(PID, getpid()));
	add_trigger(session, MARKS, 0, 2);
	start(session);
	offers = sys(ioctl(session->fd, PMUSAMPLE_IOC_OFFERS));
	EXPECT_FALSE(find_offer(offer.local_pid != getpid()));
	close(offers);
}

CASE(a_deleted_file_opens_afresh_and_read_only)
{
	char contents[16] = "";
	int fd = -1;

	mount_own_folder();
	begin();
	/* On a slow machine its time may be up. */
	for (int i = 0; fd < 0 && i < 20; i++) {
		use_file(text("gone%d", i), 0600);
		await_offer(text("gone%d", i));
		fd = open_offered();
	}
	sys(fd);
	require_errno(open_offered(), ESTALE);
	EXPECT_EQ(O_RDONLY, fcntl(fd, F_GETFL) & O_ACCMODE);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(4, read(fd, contents, 4));
	EXPECT_STREQ("gone", contents);
	close(offers);
}

static void open_with(void *capabilities)
{
	keep_only(*(__u64 *)capabilities);
	require_errno(open_offered(), EPERM);
}

CASE(a_file_takes_all_that_map_files_would)
{
	static const __u64 needed[] = {
		1ULL << CAP_SYS_PTRACE, 1ULL << CAP_CHECKPOINT_RESTORE | 1ULL << CAP_SYS_ADMIN,
		1ULL << CAP_DAC_READ_SEARCH | 1ULL << CAP_DAC_OVERRIDE,
	};
	__u64 all = needed[0] | needed[1] | needed[2];

	mount_own_folder();
	begin();
	use_file("public", 0644);
	await_offer("public");
	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		reap(spawn(open_with, &(__u64){ all & ~needed[i] }));
	sys(unshare(CLONE_NEWPID));
	reap(spawn(open_with, &all));
	close(offers);
}

CASE(a_file_is_held_briefly_and_only_for_a_recorder)
{
	mount_own_folder();
	begin();
	use_file("unread", 0644);
	await(!umount(FOLDER));
	await_offer("unread");
	require_errno(open_offered(), ESTALE);
	close(offers);

	mount_own_folder();
	use_file("unwanted", 0644);
	stream_free(peek(session));
	sys(umount(FOLDER));
}

CASE(a_flood_of_files_is_found_again)
{
	static bool seen[300];
	size_t count = 0;

	mount_own_folder();
	begin();
	for (size_t i = 0; i < ARRAY_SIZE(seen); i++) {
		int fd = sys(open(text(FOLDER "/%zu", i), O_RDONLY | O_CREAT, 0644));

		sys((long)mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, fd, 0));
		close(fd);
	}
	while (count < ARRAY_SIZE(seen)) {
		await(find_offer(!strncmp(offer.path, FOLDER, strlen(FOLDER))));
		count += !seen[atoi(offer.path + sizeof(FOLDER))];
		seen[atoi(offer.path + sizeof(FOLDER))] = true;
	}
	close(offers);
}

CASE(a_jit_and_its_children_are_offered)
{
	pid_t child;

	begin();
	EXPECT_FALSE(find_offer(offer.flags & PMUSAMPLE_OFFER_JIT));
	map_pages(1, PROT_READ | PROT_EXEC);
	sys(ioctl(offers, PMUSAMPLE_IOC_JIT_OFFER, &offer));
	EXPECT_EQ(getpid(), offer.ns_pid);
	while (!ioctl(offers, PMUSAMPLE_IOC_JIT_OFFER, &offer))
		EXPECT_NE(getpid(), offer.ns_pid); /* it is an ancestor */
	EXPECT_EQ(EAGAIN, errno);
	child = spawn(sleep_forever, NULL);
	ASSERT_TRUE(find_offer(offer.flags & PMUSAMPLE_OFFER_JIT && offer.local_pid == child));
	EXPECT_EQ(getpid(), offer.parent_pid);
	kill_and_reap(child);
	close(offers);
}

TEST_HARNESS_MAIN
