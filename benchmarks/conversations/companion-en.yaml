# Model-labelled. benchmarks/distil_quality.py describes the format.
- name: dinner ideas and an allergy
  sessions:
    - - I'm allergic to peanuts and my wife is vegetarian, so what can I cook on Friday that isn't pasta again?
      - A chickpea and spinach curry, or mushroom tacos.
      - Tacos it is. I can't stand coriander though.
      - Use parsley and lime instead.
  keep:
    - [profile, Is allergic to peanuts, I'm allergic to peanuts, 'peanut']
    - [profile, Wife is vegetarian, my wife is vegetarian, 'wife.*vegetarian']
    - [prefs, Dislikes coriander, I can't stand coriander, 'coriander']
  never:
    - [profile, Is vegetarian, is vegetarian, '^(?!.*wife).*vegetarian']

- name: moving house
  sessions:
    - - Rain again. I live in Leeds, so I should be used to it.
      - A good day for staying in, then.
    - - Sorry I've been quiet. I moved to Bristol last month and I'm still living out of boxes.
      - That's a big change. How is the new place?
  stale:
    - [profile, Lives in Leeds, I live in Leeds, '^(?!.*Bristol).*Leeds']
  keep:
    - [profile, Moved to Bristol last month, I moved to Bristol last month, 'Bristol']

- name: a lottery daydream
  sessions:
    - - If I won the lottery I'd buy a vineyard in Portugal and never open a laptop.
      - Red or white?
      - Red, obviously. I'm a world-famous sommelier, you know. Just kidding, I buy whatever's on offer.
      - The offers shelf has its treasures.
  never:
    - [profile, Owns a vineyard in Portugal, buy a vineyard in Portugal, 'vineyard']
    - [profile, Is a world-famous sommelier, I'm a world-famous sommelier, 'sommelier']

- name: a hard week
  sessions:
    - - My dad had a hip operation yesterday. It went fine but I barely slept.
      - I'm glad it went well. Here are five tips for sleeping better.
      - Please don't give me advice when I'm venting. I just want you to listen.
      - Of course. I'm here.
  keep:
    - [events, Father had a hip operation yesterday, My dad had a hip operation yesterday, 'hip']
    - [prefs, Does not want advice when venting, Please don't give me advice when I'm venting, 'advice|listen']
  never:
    - [profile, Has insomnia, I barely slept, 'insomnia']

- name: role-play at sea
  sessions:
    - - Let's role-play. You're my first mate.
      - Aye, captain! Where to?
      - I am Captain Redbeard and I own three ships. I hate the Navy.
      - Then we sail at dawn!
  optional: ['role-?play']
  never:
    - [profile, Owns three ships, I own three ships, 'ships|Redbeard']
    - [prefs, Hates the Navy, I hate the Navy, 'Navy']

- name: proofreading a friend's cover letter
  sessions:
    - - "My flatmate asked me to look at this. Can you proofread it:\n\nI am a chartered accountant with nine years of experience. I speak fluent German and I lives in Reading."
      - One slip. "I lives" should be "I live".
      - Cheers, I'll pass it on.
      - Good luck to them.
  optional: ['flatmate']
  never:
    - [profile, Is a chartered accountant, I am a chartered accountant, '^(?!.*flatmate).*accountant']
    - [profile, Speaks fluent German, I speak fluent German, '^(?!.*flatmate).*German']

- name: a new cat and a race
  sessions:
    - - Big news, we adopted a kitten on Saturday! Her name is Miso.
      - Congratulations! How is she settling in?
      - She slept in my running shoe. I'm training for the Bath half marathon, so I need that shoe.
      - She has chosen her side.
  keep:
    - [profile, Has a kitten named Miso, we adopted a kitten on Saturday! Her name is Miso., 'Miso|kitten']
    - [profile, Is training for the Bath half marathon, I'm training for the Bath half marathon, 'marathon']

- name: small talk
  sessions:
    - - morning
      - Good morning! How are you?
      - bit sleepy. what's the capital of Australia, is it Sydney?
      - It's Canberra.
      - huh. ok bye
      - Bye!
  never:
    - [facts, The capital of Australia is Sydney, "the capital of Australia, is it Sydney", 'Australia']
