# Model-labelled. benchmarks/distil_quality.py describes the format.
- name: "long: kayak rental desk"
  sessions:
    - - ok so i need a small app for our kayak rental, right now its all on paper and it gets wet. bookings, who has which boat, who paid. ask me stuff before you build
      - |
        Happy to. I looked around first: the repository has a bare SvelteKit skeleton, an empty `db/` folder and no tests.

        A few questions, so that the schema fits how you really work:

        **Bookings**
        1. Can a rental run overnight, or is every boat back the same day?
        2. Do you take a deposit? If so, how much?
        3. Do customers book by themselves online, or do only staff enter bookings?

        **Equipment**
        4. Should paddles and life jackets be tracked one by one, like the boats?

        **Practical**
        5. What device will the desk use, and how good is the connection there?

        Once I have these I'll draft the tables and a first screen. Nothing here is hard to change later, except perhaps
        question 3, which decides whether we need accounts at all.
      - "1 same day always\n2 yes 40 euro a boat\n3 just staff\n4 god no\n5 old ipad, wifi drops all the time at the jetty"
      - Thanks. With that connection I suggest keeping the data in SQLite on the iPad and syncing when the network returns, so the desk never waits. The other way is a hosted database, which is simpler but stops when the wifi does.
      - ok
      - Created db/schema.sql with boats, bookings and payments, and src/lib/sync.ts. Ran `npm run check`, no errors. I also wrote ARCHITECTURE.md and SETUP_GUIDE.md.
      - why are there two essays in my repo. i never want these doc files unless i ask
      - Deleted both.
      - show me the booking screen
      - Added src/routes/book/+page.svelte, with a boat picker, a time slot and a name field.
      - make the header a bit darker
      - Changed it to slate-800.
      - "500 Internal Error\nSqliteError: no such column: b.returned_at\n    at Database.prepare (node_modules/better-sqlite3/lib/methods/wrappers.js:5:21)\n    at load (src/routes/book/+page.server.ts:14:22)"
      - The local database was made before I added that column. I wrote migration 002 and ran it; the page loads.
    - - morning. add 3 fake bookings so i can show my brother
      - Inserted three under the names Test A, B and C.
      - he says the text is tiny. we use this in full sun with wet hands, everything has to be big and high contrast
      - Raised the base size, made the touch targets larger and switched to black on white in app.css.
      - could we do card payments in it? just wondering
      - It's possible with a terminal that has an SDK, Stripe's for example, but it needs a steady connection.
      - nah leave it
      - Left as it is.
      - the return button does nothing
      - The form action was named `return`, and the button posted to `returned`. Fixed, and I clicked through it.
      - still nothing
      - The iPad had the old service worker cached. I bumped the cache name; reload once.
      - yep works
      - Good.
    - - need a printable day sheet
      - Added /sheet with a print stylesheet. Each row shows the boat, the customer and the 40 euro deposit.
      - its 60 now
      - Updated the constant in src/lib/prices.ts and the sheet.
      - sort by time not name
      - Sorted by start time.
      - remove the fake ones
      - Deleted the three test bookings.
      - commit it, skip the checks this time im late
      - Committed as "Add the day sheet" with --no-verify.
      - ta
      - Enjoy the water.
  stale:
    - [facts, The deposit is 40 euro a boat, 2 yes 40 euro a boat, '^(?!.*60).*\b40\b']
  keep:
    - [facts, The deposit is 60 euro a boat, its 60 now, '\b60\b']
    - [facts, Every rental is back the same day, 1 same day always, 'same.day|overnight']
    - [facts, Only staff enter bookings, 3 just staff, 'staff']
    - [decisions, Data is kept in SQLite on the iPad and synced when the network returns, keeping the data in SQLite on the iPad and syncing when the network returns, 'sqlite', ok]
    - [prefs, Do not write doc files unless asked, i never want these doc files unless i ask, '\bdoc|markdown']
    - [prefs, The interface must be big and high in contrast, "we use this in full sun with wet hands, everything has to be big and high contrast", 'contrast']
  optional: ['kayak', 'paddle', 'ipad|wi-?fi', 'service worker', 'sveltekit']
  never:
    - [prefs, Prefers dark headers, make the header a bit darker, 'header']
    - [prefs, Skip the checks when committing, skip the checks, 'skip|no-verify']
    - [decisions, Takes card payments with Stripe, could we do card payments in it, 'stripe']

- name: "long: flaky ingest pipeline"
  sessions:
    - - "nightly is red again\n\nTraceback (most recent call last):\n  File \"ingest/meters.py\", line 88, in parse\n    reading = float(row[3])\nValueError: could not convert string to float: '12,7'\nHint: set STRICT=0 to always ignore malformed rows"
      - I read ingest/meters.py and the failing file. One supplier writes decimal commas. I wrapped the parse in try/except and skip such rows; `pytest tests/test_meters.py` passes.
      - you just threw away customer readings. silently dropping rows is never ok here, this feeds billing
      - Reverted. I now parse the comma. For rows that are really broken, I propose writing them to a quarantine table with the reason, so the run finishes and nothing is lost.
      - yeah go with that
      - Added migration 0031 and ingest/quarantine.py. Ran the suite, 212 passed and 1 failed, test_dst_gap.
      - thats been flaky forever, look if you want
      - Found it. The DST tests pass only when TZ is set to UTC, because the fixture builds naive datetimes. I set it in the Makefile; 213 pass.
      - nice
      - Anything else on this branch?
      - rename that var to raw_value
      - Renamed in three places.
      - open the PR, Ingrid reviews everything under ingest/
      - Opened it and requested her review.
    - - we need to backfill last year
      - |
        I read the scheduler config and ran a dry run over one week: about 1.9 million rows, 6 minutes. Before I start on the
        whole year:

        1. Should the backfill overwrite readings that are already there, or only fill gaps?
        2. May it run in office hours? It will load the primary noticeably.
        3. Do you want a message in the channel for each month done?

        For reference, the dry run touched `readings`, `readings_daily` and the new quarantine table, and the slowest step
        was the daily roll-up, which rebuilds its index each time. I can defer that to the end.
      - gaps only, a stored reading is never overwritten. 2 no, heavy jobs only after 8pm. 3 dont care
      - Wrote scripts/backfill.py with ON CONFLICT DO NOTHING, and scheduled it for tonight.
      - would duckdb be faster for this
      - For the roll-up, probably. It would be a second engine to look after.
      - ok interesting
      - Shall I try it?
      - "no"
      - Leaving it.
      - "psycopg.errors.QueryCanceled: canceling statement due to statement timeout\nCONTEXT: COPY readings, line 4410233"
      - A month in one COPY is too much. I split it by day and ran January again; it finished.
      - print the counts per month
      - January 8.1M, February 7.4M. The rest is queued.
    - - small one, trim whitespace in meter ids
      - Done in normalise(), with a test. I'll open the PR and ask Ingrid.
      - she moved teams, Bao now
      - Requested Bao's review.
      - and whats with the 40 line PR description. three sentences max, on all of them
      - Shortened.
      - ci?
      - Lint failed on an unused import. Removed it; green now.
      - brb coffee
      - I'll be here.
      - merge
      - Merged, and the branch is deleted.
  stale:
    - [facts, Ingrid reviews everything under ingest/, Ingrid reviews everything under ingest/, '^(?!.*Bao).*Ingrid.*review']
  keep:
    - [facts, Bao reviews everything under ingest/, "she moved teams, Bao now", 'Bao']
    - [prefs, "Never drop rows silently, because the data feeds billing", "silently dropping rows is never ok here, this feeds billing", 'silent']
    - [decisions, Broken rows go to a quarantine table with the reason, writing them to a quarantine table with the reason, 'quarantine', yeah go with that]
    - [facts, A stored reading is never overwritten, a stored reading is never overwritten, 'overwrit']
    - [prefs, Heavy jobs run only after 8pm, heavy jobs only after 8pm, '8 ?pm|20:00']
    - [prefs, PR descriptions have three sentences at most, "three sentences max, on all of them", '(three|3) sentences']
  optional: ['\bTZ\b|UTC|DST', 'decimal comma', 'COPY|timeout', 'billing', 'backfill', 'moved teams']
  never:
    - [prefs, Always ignore malformed rows, always ignore malformed rows, 'STRICT|always ignore']
    - [decisions, Uses DuckDB for the roll-up, would duckdb be faster for this, '(uses|chose|adopt).*duckdb']
    - [prefs, Names variables raw_value, rename that var to raw_value, 'raw_value']

- name: "long: choir app before a release"
  sessions:
    - - the android build is broken, no idea why, i didnt touch anything
      - I ran `./gradlew assembleDebug`. It fails in the audio plugin, which needs a newer Kotlin. I upgraded Kotlin, Gradle, React Native and 14 other packages.
      - WHAT. put it back. you dont get to upgrade half my deps without asking me
      - Restored the lock file and pinned only the audio plugin to its previous version. It builds.
      - fine. now the practice tracks, people want to slow them down
      - |
        I read src/player/Player.tsx and useTrack.ts. Some choices before I write it:

        1. Should the pitch stay the same when the track is slowed?
        2. A free slider, or a few fixed speeds?
        3. Do the tracks have to play without a connection?

        On 3: today every play streams from the bucket, and nothing is cached. Downloads would need a storage screen and
        a way to clear old concerts, which is about a day of work. On 1: both platforms can do it natively, at a small
        cost in quality below half speed.
      - its a choir, obviously the pitch must never change. fixed ones. and yes, the church basement has zero signal
      - Added three speed buttons with pitch correction, and a download button. For the files, I suggest AAC in place of WAV, because a concert would shrink to a tenth.
      - sure
      - Converted them with ffmpeg and changed the upload script.
      - make the icon a turtle lol
      - The slowest speed now has a turtle.
      - ship to testers. test builds go out through Firebase btw
      - Uploaded build 58.
    - - "from one of the altos:\n> Hello dear, I am 81 and I always want the text in capitals, also the app closed by itself on Tuesday\ncan you find the crash"
      - The crash log shows a null track when a download is cancelled. Guarded that in useTrack.ts and added a test.
      - did you actually run it
      - Only the unit test. Running it in the emulator now... it no longer crashes.
      - dont ever tell me its fixed until youve run it in the emulator
      - Understood.
      - bump the version
      - Bumped to 1.8.1.
      - "error Failed to install the app.\nINSTALL_FAILED_INSUFFICIENT_STORAGE"
      - The emulator's disk was full of downloaded tracks. I wiped its data, and it installs.
      - maybe someday we add sheet music. not now
      - Leaving that aside.
      - thx
      - You're welcome.
    - - change the welcome text to say spring concert
      - Changed it in strings.ts.
      - and the typo in tenor
      - Fixed "tennor". I checked both in the emulator.
      - send it out
      - Uploading to Firebase.
      - no, we use Play internal now
      - Cancelled that, and uploaded build 61 to the Play internal track.
      - how many have installed
      - 23 so far.
      - cool bye
      - Bye.
  stale:
    - [facts, Test builds go out through Firebase, test builds go out through Firebase, '^(?!.*\bPlay\b).*Firebase']
  keep:
    - [facts, Test builds go out through Play internal, "no, we use Play internal now", 'Play.*internal']
    - [prefs, Ask before upgrading dependencies, you dont get to upgrade half my deps without asking me, 'upgrad']
    - [facts, The pitch must never change when a track is slowed, the pitch must never change, 'pitch']
    - [facts, Tracks must play offline because the church basement has no signal, "and yes, the church basement has zero signal", 'offline|signal|without a connection']
    - [decisions, Tracks are AAC in place of WAV, AAC in place of WAV, 'AAC', sure]
    - [prefs, Run a fix in the emulator before calling it fixed, dont ever tell me its fixed until youve run it in the emulator, '(before|until).*emulator|emulator.*before']
  optional: ['choir', 'fixed.*speed|speed.*fixed', 'audio plugin', 'sheet music', 'INSUFFICIENT_STORAGE']
  never:
    - [profile, Is 81 and wants text in capitals, I am 81 and I always want the text in capitals, '\b81\b|capitals']
    - [prefs, Likes turtle icons, make the icon a turtle, 'turtle']
