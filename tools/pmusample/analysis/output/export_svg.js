// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zoom, search and tooltips for the picture that export_svg.c draws. Names are only
 * ever read and written as text. This file sits in a CDATA section.
 */
"use strict";

(() => {
	const NARROW = 24;	/* pixels; as in export_svg.c */
	const MARGIN = 10;
	const root = document.documentElement;
	const byId = id => document.getElementById(id);
	const graph = byId("graph"), tip = byId("tip");

	/* Parents come before their children, and siblings from left to right. */
	const frames = new Map(Array.from(graph.children, box => {
		const title = box.querySelector("title");

		title.remove();
		return [box, {
			box,
			name: box.querySelector("text").textContent,
			detail: title.textContent,
			start: Number(box.dataset.start),
			weight: Number(box.dataset.weight),
			y: Number(box.getAttribute("y")),
		}];
	}));
	const [all] = frames.values();
	const frameAt = event => frames.get(event.target.closest(".frame"));
	let focus = all;

	function draw() {
		const pixels = root.getBoundingClientRect().width - 2 * MARGIN;

		graph.setAttribute("width", Math.max(pixels, 0));
		for (const { box, start, weight, y } of frames.values()) {
			const left = Math.max(start, focus.start);
			const right = Math.min(start + weight, focus.start + focus.weight);
			const share = (right - left) / focus.weight;

			box.classList.toggle("hidden", share <= 0);
			if (share <= 0)
				continue;
			box.setAttribute("x", 100 * (left - focus.start) / focus.weight + "%");
			box.setAttribute("width", 100 * share + "%");
			box.classList.toggle("narrow", share * pixels < NARROW);
			box.classList.toggle("ancestor", y > focus.y);
		}
		byId("reset").classList.toggle("hidden", focus === all);
	}

	function zoom(frame) {
		focus = frame;
		draw();
	}

	/* People type "operator()" and "[unknown" as well as patterns. */
	function matcher(query) {
		const literal = name => name.toLowerCase().includes(query.toLowerCase());

		if (Array.from(frames.values()).some(frame => literal(frame.name)))
			return literal;
		try {
			const pattern = new RegExp(query, "i");

			return name => pattern.test(name);
		} catch {
			return literal;
		}
	}

	function search(query) {
		const matches = query ? matcher(query) : () => false;
		let weight = 0, covered = 0;

		for (const frame of frames.values()) {
			const found = frame !== all && matches(frame.name);

			frame.box.classList.toggle("found", found);
			/* A match above another match is time that is already counted. */
			if (found && frame.start >= covered) {
				weight += frame.weight;
				covered = frame.start + frame.weight;
			}
		}
		const bound = graph.dataset.pruned ? "at least " : "";

		byId("matched").textContent =
			query ? `Matched: ${bound}${(100 * weight / all.weight).toFixed(2)}%` : "";
	}

	function showTip(event) {
		const frame = frameAt(event);

		tip.classList.toggle("hidden", !frame);
		if (!frame)
			return;
		const [back, text] = tip.children;
		const page = root.getBoundingClientRect();

		text.textContent = frame.detail;
		const width = text.getComputedTextLength() + 12;
		const x = Math.max(0, Math.min(event.clientX - page.x + 12, page.width - width));

		back.setAttribute("width", width);
		tip.setAttribute("transform", `translate(${x} ${event.clientY - page.y - 30})`);
	}

	function addSearchBox() {
		const holder = document.createElementNS(root.namespaceURI, "foreignObject");
		const input = document.createElementNS("http://www.w3.org/1999/xhtml", "input");

		for (const [name, value] of Object.entries({ x: -210, y: 6, width: 204, height: 26 }))
			holder.setAttribute(name, value);
		input.id = "search";
		input.type = "search";
		input.placeholder = "Search (/)";
		input.setAttribute("aria-label", "Search for a name or a regular expression");
		input.addEventListener("input", () => search(input.value));
		holder.append(input);
		byId("corner").append(holder);
		return input;
	}

	if (!all)
		return;
	const input = addSearchBox();

	root.removeAttribute("viewBox");
	root.setAttribute("width", "100%");
	graph.addEventListener("click", event => zoom(frameAt(event) ?? focus));
	byId("reset").addEventListener("click", () => zoom(all));
	root.addEventListener("mousemove", showTip);
	root.addEventListener("mouseleave", showTip);
	window.addEventListener("resize", draw);
	window.addEventListener("keydown", event => {
		if (event.key === "Escape") {
			input.value = "";
			search("");
			zoom(all);
		} else if ((event.key === "/" && event.target !== input) ||
			   (event.key === "f" && (event.ctrlKey || event.metaKey))) {
			event.preventDefault();
			input.focus();
		}
	});
	draw();
	/* A deep graph is taller than the window, and its widest frames are at the foot. */
	input.scrollIntoView({ block: "nearest" });
})();
