/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One lane of kmod/ring/lane.h: its writer, an NMI that can interrupt the writer at
 * any step, and a reader that either consumes below a horizon or copies a flight
 * recorder. Each record fills one slot. The clock returns any value at each
 * reading. Lanes share nothing, so other lanes appear only as what they may do:
 * deliver any record below the horizon.
 *
 * It must hold that
 *
 * - each record is read whole, once, and in order, and its time never goes back;
 * - no record appears below a horizon that the reader has passed;
 * - no slot is overwritten while it may still be read;
 * - a copy keeps only records that are intact;
 * - once the writers are done, the reader gets all that they committed.
 *
 * The environment chooses FLIGHT, and WITHOUT, the number of a barrier or guard
 * to take away, so that one verifier serves for all.
 */

#define BUSY		0
#define TIME		1
#define HEAD		2
#define TAIL		3
#define FLOOR		4
#define SLOT(index)	(5 + (index) % SLOTS)
#define LOCATIONS	(5 + SLOTS)
#define LOG_SIZE	(6 * (RECORDS + 1) + ROUNDS + 1)

#include "memory.pml"

/* Barriers have the letters of lane.h. */
#define BARRIER_A		(without != 1)
#define BARRIER_B		(without != 2)
#define BARRIER_C		(without != 3)
#define BARRIER_D		(without != 4)
#define BARRIER_E		(without != 5)
#define BARRIER_F		(without != 6)
#define BARRIER_G		(without != 7)
#define BARRIER_H		(without != 8)
#define BARRIER_I		(without != 9)
#define BARRIER_J		(without != 10)
#define BARRIER_K		(without != 11)
#define GUARD_REENTRY		(without != 12)
#define GUARD_OWN_TIME		(without != 13)
#define GUARD_FLOOR		(without != 14)
#define GUARD_FLOOR_RISES	(without != 15)
#define GUARD_ROOM		(without != 16)
#define GUARD_BUSY_LANE		(without != 17)
#define GUARD_HORIZON		(without != 18)
#define GUARD_TAIL_AFTER_COPY	(without != 19)
#define GUARD_LAPPED_COPY	(without != 20)

#define NEVER			(TICKS + 1)
#define record(index, time)	(((index) + 1) * NEVER + (time))
#define index_of(word)		((word) / NEVER - 1)
#define time_of(word)		((word) % NEVER)
#define mine(cpu, where)	cpus[cpu].own[where]

byte without;
bool flight;
bool in_nmi;
byte writers_done;
byte committed;

inline read_clock(now)
{
	atomic {
		now = 1;
		do
		:: !flight && now < TICKS -> now++
		:: break
		od
	}
}

/* pms_lane_stamp() */
inline stamp()
{
	read_clock(time);
	load(WRITER, FLOOR, loaded, false);
	atomic {
		raise(time, (GUARD_OWN_TIME -> mine(WRITER, TIME) : 0));
		raise(time, (GUARD_FLOOR -> loaded : 0));
		loaded = 0
	}
	store(WRITER, TIME, time, false)
}

/* pms_lane_has_room(), and for a flight recorder pms_lane_evict() */
inline find_room()
{
	head = mine(WRITER, HEAD);
	if
	:: !flight ->
		load(WRITER, TAIL, loaded, BARRIER_G)
	:: flight && head - mine(WRITER, TAIL) >= SLOTS ->
		store(WRITER, TAIL, head - SLOTS + 1, false);
		smp_wmb(WRITER, BARRIER_J)
	:: else
	fi
}

inline write_record()
{
	if
	:: GUARD_REENTRY && mine(WRITER, BUSY)
	:: else ->
		store(WRITER, BUSY, 1, false);
		smp_mb(WRITER, BARRIER_A);
		stamp();
		find_room();
		if
		:: !flight && GUARD_ROOM && head - loaded >= SLOTS
		:: else ->
			atomic {
				overwrite(SLOT(head));
				store(WRITER, SLOT(head), record(head, time), false);
				committed++
			}
			store(WRITER, HEAD, head + 1, BARRIER_E)
		fi;
		atomic {
			store(WRITER, BUSY, 0, BARRIER_C);
			time = 0;
			head = 0;
			loaded = 0
		}
	fi
}

proctype writer() provided (!in_nmi)
{
	byte records, time, head, loaded;

	for (records : 1 .. RECORDS) {
		write_record()
	}
	writers_done++
}

/* It runs to its end before the code that it interrupted goes on. */
proctype nmi()
{
	byte time, head, loaded;

	in_nmi = true;
	write_record();
	atomic { in_nmi = false; writers_done++ }
}

/* pms_lanes_seal() */
inline seal()
{
	read_clock(horizon);
	if
	:: horizon > mine(READER, FLOOR) || !GUARD_FLOOR_RISES ->
		store(READER, FLOOR, horizon, false)
	:: else
	fi;
	smp_mb(READER, BARRIER_B);
	load(READER, BUSY, word, BARRIER_D);
	if
	:: word && GUARD_BUSY_LANE ->
		load(READER, TIME, word, BARRIER_I);
		horizon = (word < horizon -> word : horizon)
	:: else
	fi;
	word = 0
}

/*
 * pms_merge_begin(), and pms_merge_consume() to the end of the round. Another
 * lane's next record may be as old as the horizon, so none later may go out.
 */
inline merge()
{
	raise(horizon, passed);
	load(READER, HEAD, head, BARRIER_F);
	do
	:: tail != head ->
		load(READER, SLOT(tail), word, false);
		assert(index_of(word) == tail);
		if
		:: GUARD_HORIZON && time_of(word) >= horizon -> break
		:: else
		fi;
		atomic {
			assert(time_of(word) >= passed && time_of(word) <= horizon);
			passed = time_of(word);
			note_read(SLOT(tail));
			tail++;
			word = 0
		}
		store(READER, TAIL, tail, BARRIER_H)
	:: else -> break
	od;
	atomic { passed = horizon; horizon = 0; head = 0; word = 0 }
}

/* Stopping a run waits for its writers, which is a full barrier on both sides. */
inline await_writers()
{
	atomic { writers_done == 2 -> smp_mb(WRITER, true); smp_mb(READER, true) }
}

proctype consumer()
{
	byte rounds, horizon, passed, head, tail, word;

	for (rounds : 1 .. ROUNDS) {
		seal();
		merge()
	}
	await_writers();
	horizon = NEVER;
	merge();
	assert(tail == committed)
}

/* pms_lane_copy(), and a reading of the copy */
inline dump()
{
	load(READER, HEAD, head, BARRIER_F);
	load(READER, TAIL, tail, false);
	for (slot : 0 .. SLOTS - 1) {
		load(READER, SLOT(slot), copy[slot], false)
	}
	smp_rmb(READER, BARRIER_K);
	if
	:: GUARD_TAIL_AFTER_COPY -> load(READER, TAIL, tail, false)
	:: else
	fi;
	tail = (GUARD_LAPPED_COPY && tail > head -> head : tail);
	slot = tail;
	do
	:: slot != head -> assert(index_of(copy[slot % SLOTS]) == slot); slot++
	:: else -> break
	od
}

proctype dumper()
{
	byte head, tail, slot, copy[SLOTS];

	dump();
	await_writers();
	dump();
	assert(head == committed && head - tail == (head < SLOTS -> head : SLOTS))
}

init {
	atomic {
		c_code {
			now.without = atoi(getenv("WITHOUT"));
			now.flight = atoi(getenv("FLIGHT"));
		};
		run writer();
		run nmi();
		if
		:: flight -> run dumper()
		:: else -> run consumer()
		fi
	}
}
