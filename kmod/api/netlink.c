// SPDX-License-Identifier: GPL-2.0-only
/* The family's commands. None waits for a sample, or for userspace to read. */

#include <linux/capability.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>

#include "api/netlink.h"
#include "api/reader.h"
#include "base/refuse.h"

#define ATTR(name)	BIT_ULL(PMUSAMPLE_A_##name)
#define TARGET		(ATTR(SESSION) | ATTR(TOKEN))

static struct genl_family family;

static struct pms_reader *find_reader(const struct nlattr *token, struct netlink_ext_ack *extack)
{
	return pms_reader_find(nla_get_u64(token)) ?:
	       ERR_PTR(pms_refuse(extack, -ENOENT, "no open device has this token"));
}

/* A reference to the session that a request names, or an ERR_PTR(). */
static struct pms_session *find_session(struct nlattr **attrs, bool create,
					struct netlink_ext_ack *extack)
{
	char name[PMUSAMPLE_SESSION_NAME_SIZE] = PMUSAMPLE_DEFAULT_SESSION;
	struct pms_session *session;
	struct pms_reader *reader;
	int err;

	if (attrs[PMUSAMPLE_A_TOKEN] && attrs[PMUSAMPLE_A_SESSION])
		return ERR_PTR(pms_refuse(extack, -EINVAL, "give a session or a token, not both"));
	if (attrs[PMUSAMPLE_A_TOKEN]) {
		reader = find_reader(attrs[PMUSAMPLE_A_TOKEN], extack);
		if (IS_ERR(reader))
			return ERR_CAST(reader);
		session = pms_reader_get_session(reader);
		pms_reader_put(reader);
		return session;
	}

	if (attrs[PMUSAMPLE_A_SESSION]) {
		err = pms_parse_session_name(attrs[PMUSAMPLE_A_SESSION], name, extack);
		if (err)
			return ERR_PTR(err);
	}
	session = pms_session_find(name, create);
	if (session == ERR_PTR(-ENOENT))
		pms_refuse(extack, -ENOENT, "there is no session named %s", name);
	else if (session == ERR_PTR(-ENOSPC))
		pms_refuse(extack, -ENOSPC, "there are %d sessions already, which is the limit",
			   PMUSAMPLE_MAX_SESSIONS);
	return session;
}

/* A new reply whose header is set in @header, or NULL. */
static struct sk_buff *reply_begin(struct genl_info *info, size_t size, void **header)
{
	struct sk_buff *reply = genlmsg_new(size, GFP_KERNEL);

	if (reply)
		*header = genlmsg_put_reply(reply, info, &family, 0, info->genlhdr->cmd);
	return reply;
}

/* Send a reply, or drop it if filling it gave @err. */
static int reply_end(struct genl_info *info, struct sk_buff *reply, void *header, int err)
{
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int do_info_get(struct genl_info *info)
{
	void *header;
	struct sk_buff *reply = reply_begin(info, GENLMSG_DEFAULT_SIZE, &header);

	return reply ? reply_end(info, reply, header, pms_fill_info(reply)) : -ENOMEM;
}

static int do_session_get(struct genl_info *info, struct pms_session *session)
{
	void *header;
	struct sk_buff *reply = reply_begin(info, GENLMSG_DEFAULT_SIZE, &header);

	if (!reply)
		return -ENOMEM;
	return reply_end(info, reply, header,
			 pms_fill_session(reply, session, task_active_pid_ns(current)));
}

/* The action is checked first, so that a bad one creates no session. */
static int do_action_set(struct genl_info *info)
{
	struct pms_action *action = pms_parse_action(info);
	struct pms_session *session;
	int err;

	if (IS_ERR(action))
		return PTR_ERR(action);
	session = find_session(info->attrs, !action->signal, info->extack);
	err = PTR_ERR_OR_ZERO(session);
	if (!err) {
		if (action->signal && session->owner != action->signal_process)
			err = pms_refuse(info->extack, -EPERM,
					 "only the owner of a private session can have signals");
		else
			err = pms_session_set_action(session, action, info->extack);
		pms_session_put(session);
	}
	pms_action_put(action);
	return err;
}

static int do_action_del(struct genl_info *info, struct pms_session *session)
{
	int id = pms_parse_id(info, PMUSAMPLE_A_ACTION);

	return id < 0 ? id : pms_session_del_action(session, id, info->extack);
}

static int do_trigger_add(struct genl_info *info, struct pms_session *session)
{
	struct pms_trigger *trigger = pms_parse_trigger(info);
	struct sk_buff *reply;
	int err = -ENOMEM;
	void *header;

	if (IS_ERR(trigger))
		return PTR_ERR(trigger);
	reply = reply_begin(info, nla_total_size(sizeof(u32)), &header);
	if (reply) {
		err = pms_session_add_trigger(session, trigger, info->extack) ?:
		      nla_put_u32(reply, PMUSAMPLE_A_TRIGGER, trigger->record.id);
		err = reply_end(info, reply, header, err);
	}
	pms_trigger_put(trigger);
	return err;
}

static int do_trigger_del(struct genl_info *info, struct pms_session *session)
{
	int id = pms_parse_id(info, PMUSAMPLE_A_TRIGGER);

	return id < 0 ? id : pms_session_del_trigger(session, id, info->extack);
}

static int do_start(struct genl_info *info, struct pms_session *session)
{
	struct pms_run_options options = {};
	int err;

	err = pms_parse_run_options(info, &options);
	if (!err && options.flags & PMUSAMPLE_START_LAUNCH)
		err = pms_session_launch(session, info->extack);
	else if (!err)
		err = pms_session_start(session, &options, info->extack);
	kvfree(options.counters);
	return err;
}

static int do_stop(struct genl_info *info, struct pms_session *session)
{
	pms_session_stop(session);
	return 0;
}

static int do_reset(struct genl_info *info, struct pms_session *session)
{
	pms_session_reset(session);
	return 0;
}

/* The stream moves on only once the reply is in the caller's socket. */
static int read_locked(struct genl_info *info, struct pms_reader *reader, u32 size)
{
	const void *bytes;
	ssize_t count = pms_reader_peek(reader, size, true, &bytes);
	struct sk_buff *reply;
	void *header;
	int err = 0;

	if (count == -EBUSY)
		return pms_refuse(info->extack, count, "the session has another reader");
	if (count < 0 && count != -EAGAIN)
		return count;

	reply = reply_begin(info, nla_total_size(max_t(ssize_t, count, 0)), &header);
	if (!reply)
		return -ENOMEM;
	if (count > 0)
		err = nla_put(reply, PMUSAMPLE_A_DATA, count, bytes);
	else if (!count)
		err = nla_put_flag(reply, PMUSAMPLE_A_END);
	err = reply_end(info, reply, header, err);
	if (!err && count >= 0)
		pms_stream_advance(reader->stream, count);
	return err;
}

static int do_read(struct genl_info *info)
{
	const struct nlattr *size_attr = info->attrs[PMUSAMPLE_A_SIZE];
	u32 size = size_attr ? nla_get_u32(size_attr) : PMUSAMPLE_MAX_READ;
	struct pms_reader *reader;
	int err;

	if (!info->attrs[PMUSAMPLE_A_TOKEN])
		return pms_refuse(info->extack, -EINVAL, "a read needs the token of an open device");
	if (!size || size > PMUSAMPLE_MAX_READ)
		return pms_refuse(info->extack, -ERANGE, "the size of a read must be from 1 to %d",
				  PMUSAMPLE_MAX_READ);
	reader = find_reader(info->attrs[PMUSAMPLE_A_TOKEN], info->extack);
	if (IS_ERR(reader))
		return PTR_ERR(reader);

	/* Do not wait: the lock's holder may be blocked for ever, in a page fault or a write. */
	if (mutex_trylock(&reader->lock)) {
		err = read_locked(info, reader, size);
		mutex_unlock(&reader->lock);
	} else {
		err = pms_refuse(info->extack, -EBUSY, "another call is using the device");
	}
	pms_reader_put(reader);
	return err;
}

static int do_mark(struct genl_info *info, struct pms_session *session)
{
	const struct nlattr *value = info->attrs[PMUSAMPLE_A_VALUE];
	bool all = !info->attrs[PMUSAMPLE_A_SESSION] && !info->attrs[PMUSAMPLE_A_TOKEN];
	int err = pms_session_mark(all ? NULL : session, value ? nla_get_u64(value) : 0);

	if (err == -ESRCH)
		return pms_refuse(info->extack, err,
				  all ? "no session is running" : "the session is not running");
	return err ? pms_refuse(info->extack, err, "a ring is full or frozen") : 0;
}

static int do_thaw(struct genl_info *info, struct pms_session *session)
{
	return pms_session_thaw(session, info->extack);
}

/**
 * struct command - one command
 * @attrs: those that it takes
 * @repeatable: those of them that may come more than once
 * @run: serves a command that finds its own session, or needs none
 * @run_on: serves any other, given the session that the request names
 * @fill: fills in one message, for a command that is a dump
 */
struct command {
	u64 attrs;
	u64 repeatable;
	int (*run)(struct genl_info *info);
	int (*run_on)(struct genl_info *info, struct pms_session *session);
	pms_dump_fn *fill;
};

static const struct command commands[] = {
	[PMUSAMPLE_CMD_INFO_GET] = { 0, .run = do_info_get },
	[PMUSAMPLE_CMD_SESSION_GET] = { TARGET, .run_on = do_session_get },
	[PMUSAMPLE_CMD_ACTION_SET] = {
		TARGET | ATTR(ACTION) | ATTR(SAMPLERS) | ATTR(ACTION_FLAGS) | ATTR(TAG) |
		ATTR(KSTACK_DEPTH) | ATTR(USTACK_DEPTH) | ATTR(STACKCOPY_SIZE) |
		ATTR(BRANCH_FILTER) | ATTR(SIGNAL) | ATTR(PID) | ATTR(TID) | ATTR(CGROUP),
		.repeatable = ATTR(PID) | ATTR(TID),
		.run = do_action_set,
	},
	[PMUSAMPLE_CMD_ACTION_DEL] = { TARGET | ATTR(ACTION), .run_on = do_action_del },
	[PMUSAMPLE_CMD_ACTION_GET] = { TARGET, .fill = pms_fill_action },
	[PMUSAMPLE_CMD_TRIGGER_ADD] = {
		TARGET | ATTR(ACTION) | ATTR(KIND) | ATTR(EVENT) | ATTR(PERIOD) | ATTR(FREQUENCY) |
		ATTR(MIN_GAP) | ATTR(CPUS),
		.run_on = do_trigger_add,
	},
	[PMUSAMPLE_CMD_TRIGGER_DEL] = { TARGET | ATTR(TRIGGER), .run_on = do_trigger_del },
	[PMUSAMPLE_CMD_TRIGGER_GET] = { TARGET, .fill = pms_fill_trigger },
	[PMUSAMPLE_CMD_START] = {
		TARGET | ATTR(RING_SIZE) | ATTR(START_FLAGS) | ATTR(EVENT) | ATTR(ACTION),
		.repeatable = ATTR(EVENT),
		.run_on = do_start,
	},
	[PMUSAMPLE_CMD_STOP] = { TARGET, .run_on = do_stop },
	[PMUSAMPLE_CMD_RESET] = { TARGET, .run_on = do_reset },
	[PMUSAMPLE_CMD_BOOKS_GET] = { TARGET, .fill = pms_fill_books },
	[PMUSAMPLE_CMD_COUNTER_GET] = { TARGET, .fill = pms_fill_counter },
	[PMUSAMPLE_CMD_READ] = { ATTR(TOKEN) | ATTR(SIZE), .run = do_read },
	[PMUSAMPLE_CMD_MARK] = { TARGET | ATTR(VALUE), .run_on = do_mark },
	[PMUSAMPLE_CMD_THAW] = { TARGET, .run_on = do_thaw },
};

static const struct command *command_of(const struct nlmsghdr *request)
{
	return &commands[((const struct genlmsghdr *)nlmsg_data(request))->cmd];
}

/* GENL_ADMIN_PERM would mean CAP_NET_ADMIN, so each request is checked here. */
static int check_request(const struct sk_buff *skb, const struct nlmsghdr *request, u64 allowed,
			 struct netlink_ext_ack *extack)
{
	const struct nlattr *attr;
	int left;

	BUILD_BUG_ON(sizeof(allowed) * BITS_PER_BYTE <= PMUSAMPLE_A_MAX);
	if (!netlink_capable(skb, CAP_PERFMON) && !netlink_capable(skb, CAP_SYS_ADMIN))
		return pms_refuse(extack, -EPERM, "this takes CAP_PERFMON or CAP_SYS_ADMIN");
	if (pms_sessions_forbidden())
		return pms_refuse(extack, -EACCES, "a security module forbids this process to profile the kernel");
	nlmsg_for_each_attr(attr, request, GENL_HDRLEN, left) {
		if (nla_type(attr) > PMUSAMPLE_A_MAX || !(allowed & BIT_ULL(nla_type(attr)))) {
			NL_SET_BAD_ATTR(extack, attr);
			return pms_refuse(extack, -EINVAL, "this command takes no attribute %d",
					  nla_type(attr));
		}
	}
	return pms_check_repeats(nlmsg_attrdata(request, GENL_HDRLEN),
				 nlmsg_attrlen(request, GENL_HDRLEN), command_of(request)->repeatable,
				 extack);
}

static int serve(struct sk_buff *skb, struct genl_info *info)
{
	const struct command *command = command_of(info->nlhdr);
	struct pms_session *session;
	int err;

	err = check_request(skb, info->nlhdr, command->attrs, info->extack);
	if (err)
		return err;
	if (command->run)
		return command->run(info);

	session = find_session(info->attrs, false, info->extack);
	if (IS_ERR(session))
		return PTR_ERR(session);
	err = command->run_on(info, session);
	pms_session_put(session);
	return err;
}

static struct pms_cursor *cursor_of(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct pms_cursor) > sizeof(cb->ctx));
	return (struct pms_cursor *)cb->ctx;
}

static int dump_start(struct netlink_callback *cb)
{
	const struct command *command = command_of(cb->nlh);
	struct nlattr *attrs[PMUSAMPLE_A_TOKEN + 1];
	struct pms_session *session;
	int err;

	/* The dump of all sessions names none. */
	err = check_request(cb->skb, cb->nlh, command->fill ? command->attrs : 0, cb->extack);
	if (err || !command->fill)
		return err;
	err = nlmsg_parse(cb->nlh, GENL_HDRLEN, attrs, PMUSAMPLE_A_TOKEN, pms_netlink_policy,
			  cb->extack);
	if (err)
		return err;
	session = find_session(attrs, false, cb->extack);
	if (IS_ERR(session))
		return PTR_ERR(session);
	*cursor_of(cb) = (struct pms_cursor) { session, pms_session_get_run(session) };
	return 0;
}

static int dump_done(struct netlink_callback *cb)
{
	pms_run_put(cursor_of(cb)->run);
	if (cursor_of(cb)->session)
		pms_session_put(cursor_of(cb)->session);
	return 0;
}

static int fill_next_session(struct sk_buff *skb, struct pms_cursor *cursor)
{
	struct pms_session *session = pms_session_next(&cursor->index);
	int err;

	if (!session)
		return -ENOENT;
	err = pms_fill_session(skb, session, task_active_pid_ns(current));
	pms_session_put(session);
	return err;
}

static int dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct command *command = command_of(cb->nlh);
	pms_dump_fn *fill = command->fill ?: fill_next_session;
	int err = -EMSGSIZE;
	void *header;

	while ((header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
				     NLM_F_MULTI, command - commands))) {
		err = fill(skb, cursor_of(cb));
		if (err) {
			genlmsg_cancel(skb, header);
			break;
		}
		genlmsg_end(skb, header);
		cursor_of(cb)->index++;
	}
	return skb->len ?: err == -ENOENT ? 0 : err;
}

#define DO	.doit = serve
#define DUMP	.start = dump_start, .dumpit = dump, .done = dump_done

static const struct genl_ops operations[] = {
	{ .cmd = PMUSAMPLE_CMD_INFO_GET, DO },
	{ .cmd = PMUSAMPLE_CMD_SESSION_GET, DO, DUMP },
	{ .cmd = PMUSAMPLE_CMD_ACTION_SET, DO },
	{ .cmd = PMUSAMPLE_CMD_ACTION_DEL, DO },
	{ .cmd = PMUSAMPLE_CMD_ACTION_GET, DUMP },
	{ .cmd = PMUSAMPLE_CMD_TRIGGER_ADD, DO },
	{ .cmd = PMUSAMPLE_CMD_TRIGGER_DEL, DO },
	{ .cmd = PMUSAMPLE_CMD_TRIGGER_GET, DUMP },
	{ .cmd = PMUSAMPLE_CMD_START, DO },
	{ .cmd = PMUSAMPLE_CMD_STOP, DO },
	{ .cmd = PMUSAMPLE_CMD_RESET, DO },
	{ .cmd = PMUSAMPLE_CMD_BOOKS_GET, DUMP },
	{ .cmd = PMUSAMPLE_CMD_COUNTER_GET, DUMP },
	{ .cmd = PMUSAMPLE_CMD_READ, DO },
	{ .cmd = PMUSAMPLE_CMD_MARK, DO },
	{ .cmd = PMUSAMPLE_CMD_THAW, DO },
};

static const struct genl_multicast_group groups[] = {
#ifdef GENL_MCAST_CAP_SYS_ADMIN
	{ .name = PMUSAMPLE_GENL_GROUP, .flags = GENL_MCAST_CAP_SYS_ADMIN },
#else /* stable kernels changed over at different releases */
	{ .name = PMUSAMPLE_GENL_GROUP, .cap_sys_admin = 1 },
#endif
};

static struct genl_family family __ro_after_init = {
	.name = PMUSAMPLE_GENL_NAME,
	.version = PMUSAMPLE_GENL_VERSION,
	.maxattr = PMUSAMPLE_A_MAX,
	.policy = pms_netlink_policy,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

/* Only in the initial network namespace: elsewhere, a user namespace's root could listen. */
static void notify(struct pms_session *session)
{
	struct sk_buff *skb;
	void *header;

	if (!genl_has_listeners(&family, &init_net, 0))
		return;
	skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!skb)
		return;
	header = genlmsg_put(skb, 0, 0, &family, 0, PMUSAMPLE_CMD_STATE_NTF);
	if (pms_fill_session(skb, session, &init_pid_ns)) {
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
}

int __init pms_netlink_init(void)
{
	int err = genl_register_family(&family);

	if (!err)
		pms_sessions_set_listener(notify);
	return err;
}

/* Sessions outlive the family when the module is unloaded. */
void pms_netlink_exit(void)
{
	pms_sessions_set_listener(NULL);
	genl_unregister_family(&family);
}
