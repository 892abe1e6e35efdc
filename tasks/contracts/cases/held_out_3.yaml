# Synthetic contracts between invented companies, written and labelled by a model.

- id: c043
  tags: [plain]
  expected:
    parties: ["Vistula Ember Szkolenia sp. z o.o.", "Granitowa Logistyka S.A."]
    effective_date: "2024-04-08"
    annual_amount: 144000
    termination_notice_days: 21
    governing_law: "Poland"
  evidence:
    - "enters into force on 8 April 2024"
    - "PLN 144,000 a year"
    - "21 days' notice"
    - "Polish law"
  input: |
    Agreement on Language Training

    concluded between Granitowa Logistyka S.A., the Ordering Party, and Vistula Ember Szkolenia sp. z o.o., the School.

    §1. The School will teach English and German to the Ordering Party's dispatchers, in small groups, at the Ordering Party's office or online. It provides the teachers, textbooks and placement tests.

    §2. The Ordering Party provides a room with a whiteboard. Lessons missed by participants are not repeated.

    §3. The School's remuneration is PLN 144,000 a year.

    §4. The Agreement enters into force on 8 April 2024 for an indefinite time. Each Party may terminate it without giving a reason on 21 days' notice.

    §5. The Agreement is governed by Polish law and has been drawn up in two identical copies.

- id: c044
  tags: [missing-fields]
  expected:
    parties: ["Sagebrush Beacon Outdoor LLC", "Lucky Heron Diner, Inc."]
    effective_date: null
    annual_amount: 10800
    termination_notice_days: null
    governing_law: "Nevada"
  evidence:
    - "$10,800 per year"
    - "Nevada law"
  input: |
    BILLBOARD CONTRACT

    Advertiser: Lucky Heron Diner, Inc.
    Sign company: Sagebrush Beacon Outdoor LLC
    Location: eastbound face, structure 117
    Effective date: ____________ (to be filled in when the permit issues)

    The sign company will display the advertiser's artwork on the face above and keep it lit from dusk until midnight. It may refuse copy that it considers misleading or offensive. Torn or faded vinyl will be replaced at the sign company's cost.

    The space rate is $10,800 per year. Printing the first vinyl costs an additional $950, one time only.

    THIS CONTRACT RUNS FOR THREE YEARS AND IS NON-CANCELABLE. The advertiser may not sublet the space. Nevada law governs, and no salesperson has authority to change these terms.

- id: c045
  tags: [signing-date]
  expected:
    parties: ["Olivar de Trasluz, S.L.", "Brisamonte Certificación, S.A."]
    effective_date: "2021-09-01"
    annual_amount: 5900
    termination_notice_days: 15
    governing_law: "Spain"
  evidence:
    - "retroactively from 1 September 2021"
    - "5,900 euros annually"
    - "15 days' notice"
    - "Spanish law"
  input: |
    In Jaén, on 14 October 2021, the representatives of Olivar de Trasluz, S.L. and of Brisamonte Certificación, S.A. meet and sign this QUALITY CONTROL CONTRACT.

    They state that the second company has already been tasting and grading the first company's olive oil since the end of the summer, and that they wish to put this in writing. They therefore agree:

    First. The contract takes effect retroactively from 1 September 2021.

    Second. The grader will draw a sample from every tank, submit it to its panel and issue a report, which the mill may show to buyers.

    Third. The mill will pay 5,900 euros annually.

    Fourth. Either may withdraw unilaterally, without cause, on 15 days' notice.

    Fifth. Spanish law governs the contract.

- id: c047
  tags: [monthly-fee, amendment]
  expected:
    parties: ["Fennimore Dispatch Answering Ltd", "Wychbold Heating Engineers Ltd"]
    effective_date: "2023-01-16"
    annual_amount: 6540
    termination_notice_days: 28
    governing_law: "England and Wales"
  evidence:
    - "effective 16 January 2023"
    - "£545 a month"
    - "28 days' notice"
    - "law of England and Wales"
  input: |
    Call Answering Agreement, effective 16 January 2023

    Fennimore Dispatch Answering Ltd will answer the telephone for Wychbold Heating Engineers Ltd on weekday evenings, take the caller's details and text them to the engineer on duty. The price is £410 a month. Either firm may cancel without a reason on 28 days' notice. The law of England and Wales governs.

    Variation 1 (agreed by both firms)

    Cover is extended to Saturdays and Sundays, and the price becomes £595 a month.

    Variation 2 (agreed by both firms, and replacing Variation 1)

    Sunday cover has proved unnecessary and is dropped; Saturday cover stays. The price is now £545 a month. The start date and the rest of the original terms stand.

- id: c048
  tags: [plain]
  expected:
    parties: ["Harbourlark Indoor Plants Pty Ltd", "Coolabah Stone Legal Pty Ltd"]
    effective_date: "2025-10-06"
    annual_amount: 3960
    termination_notice_days: 14
    governing_law: "New South Wales"
  evidence:
    - "effective 6 October 2025"
    - "$3,960 per year"
    - "14 days' notice"
    - "laws of New South Wales"
  input: |
    Plant Hire Acceptance

    Thanks for going green! This is the agreement between Harbourlark Indoor Plants Pty Ltd (us) and Coolabah Stone Legal Pty Ltd (you), effective 6 October 2025.

    We'll install the figs, palms and desk planters shown in our design, then drop by regularly to water, feed and dust them. If a plant looks tired we'll swap it at no cost. The plants and pots are still ours, so please don't move them, prune them or give them your leftover coffee.

    It all comes to $3,960 per year.

    There's no lock-in. You or we can finish up for any reason with 14 days' notice, and we'll collect everything. The laws of New South Wales apply to this agreement.

- id: c049
  tags: [chinese, quarterly-fee]
  expected:
    parties: ["曜嵐文創股份有限公司", "沐杉數位行銷有限公司"]
    effective_date: "2025-07-01"
    annual_amount: 540000
    termination_notice_days: 20
    governing_law: "Taiwan"
  evidence:
    - "自2025年7月1日起生效"
    - "每季新臺幣135,000元"
    - "於20日前以書面通知"
    - "以臺灣法律為準據法"
  input: |
    社群經營委任契約書

    立契約書人：曜嵐文創股份有限公司（下稱甲方）、沐杉數位行銷有限公司（下稱乙方）。

    壹、乙方為甲方規劃並發布社群貼文，回覆網友留言；貼文之著作權歸甲方所有。

    貳、甲方應給付報酬每季新臺幣135,000元。

    參、本契約自2025年7月1日起生效。任一方得不附理由，於20日前以書面通知他方終止本契約；終止後乙方應交還帳號及密碼。

    肆、本契約以臺灣法律為準據法。

- id: c051
  tags: [numbers-in-words, decoy-period]
  expected:
    parties: ["Cumberland Reed Music Publishing LLC", "Honeylocust Radio Network, Inc."]
    effective_date: "2020-12-01"
    annual_amount: 118000
    termination_notice_days: 75
    governing_law: "Tennessee"
  evidence:
    - "effective the first of December, 2020"
    - "one hundred eighteen thousand dollars per annum"
    - "seventy-five days' notice"
    - "laws of Tennessee"
  input: |
    BLANKET BROADCAST LICENSE

    Cumberland Reed Music Publishing LLC licenses Honeylocust Radio Network, Inc. to broadcast every composition in its catalog, effective the first of December, 2020, in consideration of one hundred eighteen thousand dollars per annum.

    The broadcaster shall deliver its playlists within thirty days after they are requested. The publisher may withdraw any single song on ten days' notice if its ownership is disputed, and may inspect the broadcaster's logs on fifteen days' notice.

    This license as a whole may be terminated by either party, no cause being required, on seventy-five days' notice. Programs already recorded may be aired for sixty days thereafter.

    The laws of Tennessee govern, although any action shall be brought in New York County, New York.

- id: c052
  tags: [annex, signing-date]
  expected:
    parties: ["Nordlys Kantine ApS", "Ravnholt Pumper A/S"]
    effective_date: "2024-08-05"
    annual_amount: 912000
    termination_notice_days: 150
    governing_law: "Denmark"
  evidence:
    - "Entry into force | 5 August 2024"
    - "DKK 912,000 per year"
    - "150 days"
    - "Danish law"
  input: |
    CANTEEN AGREEMENT

    Signed at Aarhus on 21 June 2024.

    Nordlys Kantine ApS will prepare and serve lunch for the employees of Ravnholt Pumper A/S in the factory canteen. The buffet shall include a hot dish, salads and rye bread, and food waste shall be weighed and reported. The customer provides the kitchen and pays for electricity.

    Signature alone does not bring this agreement into force; that happens on the day stated in the Enclosure, which also fixes the price and the notice on which either party may terminate without cause. Danish law applies.

    Enclosure

    Term | Agreed value
    Kitchen inspection | 29 July 2024
    Entry into force | 5 August 2024
    Price | DKK 912,000 per year
    Start-up payment (once) | DKK 40,000
    Notice | 150 days

- id: c053
  tags: [plain]
  expected:
    parties: ["Pinebarren Shredding Corp.", "Navesink Title Agency LLC"]
    effective_date: "2019-04-29"
    annual_amount: 2850
    termination_notice_days: 30
    governing_law: "New Jersey"
  evidence:
    - "Effective: April 29, 2019"
    - "Annual price: $2,850"
    - "30 days' written notice"
    - "New Jersey law"
  input: |
    SECURE DESTRUCTION SERVICE TICKET AND AGREEMENT

    Company: Pinebarren Shredding Corp.
    Customer: Navesink Title Agency LLC
    Effective: April 29, 2019
    Annual price: $2,850

    Company will place three locked consoles in Customer's office, empty them on its regular route, and shred the contents in its truck before leaving the premises. Customer may watch. A certificate of destruction will be issued after each stop, and the shredded paper will be recycled.

    Paper only, please: staples and clips are acceptable, but batteries, drives and binders are not. Anything placed in a console is deemed meant for destruction and cannot be retrieved.

    Either party may cancel for any reason with 30 days' written notice. New Jersey law governs this agreement.

- id: c055
  tags: [missing-fields, monthly-fee]
  expected:
    parties: ["Kowhai Signal Networks Limited", "Braeburn Downs Station Limited"]
    effective_date: "2022-07-11"
    annual_amount: 5220
    termination_notice_days: null
    governing_law: null
  evidence:
    - "in force from 11 July 2022"
    - "$435 per month"
  input: |
    Radio Mast Site Agreement

    Braeburn Downs Station Limited allows Kowhai Signal Networks Limited to keep a wireless repeater, with its solar panel and battery box, on the ridge above the woolshed. The agreement is in force from 11 July 2022 for a fixed ten years, and neither side has a right to end it sooner.

    The network company will pay $435 per month for the site. It will also contribute $1,500, once, towards a new gate.

    Technicians are to phone the homestead before driving up, stay on the formed track and keep out of the lambing paddocks in spring. The company will fence its equipment against cattle and will remove everything, including the concrete footing, when the agreement expires.

- id: c056
  tags: [decoy-period]
  expected:
    parties: ["Selangor Tern Packaging Sdn. Bhd.", "Rimbun Cocoa Works Sdn. Bhd."]
    effective_date: "2023-11-20"
    annual_amount: 87000
    termination_notice_days: 40
    governing_law: "Malaysia"
  evidence:
    - "takes effect on 20 November 2023"
    - "RM87,000 yearly"
    - "not fewer than 40 days"
    - "laws of Malaysia"
  input: |
    PALLET POOLING AGREEMENT

    1. Selangor Tern Packaging Sdn. Bhd. shall keep Rimbun Cocoa Works Sdn. Bhd. supplied with clean plastic pallets for RM87,000 yearly. This Agreement takes effect on 20 November 2023.

    2. The hirer shall give 7 days' notice of any unusual demand. A pallet not returned within 120 days is treated as lost.

    3. If flood or other force majeure halts performance for 60 days, either party may terminate on 5 days' notice. If a party defaults, the other may terminate on 21 days' notice.

    4. Apart from clause 3, a party that wishes to leave for commercial reasons of its own may do so by notice of not fewer than 40 days.

    5. The laws of Malaysia apply to this Agreement.

- id: c057
  tags: [long, signing-date]
  expected:
    parties: ["Saltmarsh Heritage Museum Trust", "Kauri Lantern Exhibitions Limited"]
    effective_date: "2025-02-03"
    annual_amount: 138000
    termination_notice_days: 140
    governing_law: "New Zealand"
  evidence:
    - "comes into force on 3 February 2025"
    - "hire fee of NZ$138,000 for each year"
    - "140 days' written notice"
    - "New Zealand law governs"
  input: |
    EXHIBITION HIRE AGREEMENT

    Signed on 9 December 2024 by Kauri Lantern Exhibitions Limited (the Producer) and Saltmarsh Heritage Museum Trust (the Museum).

    Background

    The Producer has designed and built an interactive exhibition about ocean navigation, consisting of a half-scale sailing canoe, a projection dome, fourteen display cases and the films and software that go with them. It toured the exhibition until 27 October 2024 and now wishes to find it a long-term home. The Museum has an empty gallery on its upper floor, and its trustees resolved on 21 November 2024 to hire the exhibition for that space. This document records what each has promised the other.

    The gallery

    The Museum will clear and repaint the gallery at its own cost and will provide the power outlets, data cabling and blackout blinds marked on the Producer's floor plan. It will keep temperature and humidity within the ranges recommended by its own conservator for timber and woven fibre, and will record both continuously. Food and drink are not to be taken into the gallery, even during private functions. If the Museum intends to carry out building work nearby, it will first agree with the Producer how the exhibits are to be protected from dust and vibration.

    Delivery and installation

    The Producer will pack the exhibition, carry it to the Museum's loading dock and install it with its own crew. The Museum will lend two technicians and a scissor lift. As each crate is opened, representatives of both parties will examine the contents and sign a condition report, with photographs, which will be the reference for any later question about damage. Empty crates will be kept in the Museum's dry store. The parties hope to open to the public on 12 April 2025, but that is a target and not a promise.

    Cultural care

    Several exhibits were made by carvers and weavers whose communities retain a continuing interest in them. The Museum will follow the written guidance that accompanies those pieces, including guidance on who may handle them and on the ceremony to be held before the opening. Members of those communities are to be admitted without charge and may ask for private time in the gallery. No image of those pieces may be placed on merchandise. The Producer confirms that it has the makers' permission to hire out the works on this basis.

    When obligations begin

    The Museum's funding does not become available until the new year. For that reason, and despite the earlier date of signature, this agreement comes into force on 3 February 2025. Neither party owes the other anything before then, and any preparation that either chooses to make is at its own risk.

    Running the exhibition

    The Museum will staff the gallery whenever it is open, switch the equipment on and off in the order given in the manual, and dust the cases. It will not open a case, move an exhibit or rewrite a label without the Producer's consent. The Producer will train the Museum's hosts, keep the software working and replace projectors and touchscreens as they wear out. Where a fault cannot be fixed remotely, the Producer will send a technician as soon as travel reasonably allows, and the Museum may in the meantime rope off the affected display.

    Money

    The Museum will pay a hire fee of NZ$138,000 for each year that this agreement continues. It will also pay NZ$22,500, once only, for freight and installation. The Museum sets its own admission prices and keeps all ticket income, donations and shop takings. The Producer is not entitled to any share of them, and the hire fee does not go down if attendance is disappointing.

    Publicity and schools

    The Producer will supply a logo, a trailer and a set of photographs, which the Museum may use to promote the exhibition in any medium. Each poster and press release must credit the Producer. The Museum may seek local sponsors, but not from the tobacco, gambling or seabed mining industries. It may copy the teachers' pack freely for visiting classes and may translate it, provided that it gives the Producer a copy of the translation. Visitors may take photographs for personal use, without flash, except where a sign asks them not to.

    Access for all

    The Producer will caption every film and supply an audio description of the main exhibits. The Museum will keep a route through the gallery wide enough for a wheelchair, provide seating inside the dome, and offer regular quiet sessions with the sound lowered and the lights raised for visitors who prefer them.

    Loss and damage

    Ownership of the exhibition stays with the Producer throughout. From unloading until reloading, the Museum will insure it for an agreed value of NZ$1,900,000 against all usual risks, including earthquake. The Museum will report any damage immediately and will attempt no repair beyond what is needed to prevent further harm. It is not responsible for gradual fading, or for the ordinary wear that comes from children using the hands-on displays as they were meant to be used.

    Bringing the hire to an end

    The hire has no fixed finishing date. Either party may end it, without needing a reason, by giving the other 140 days' written notice. The Producer may remove the exhibition immediately if it is in real danger and the Museum has failed to protect it. When the hire ends, the Producer will dismantle and collect everything at its own cost, the parties will complete a closing condition report, and any hire fee paid for a later period will be refunded.

    Other matters

    The parties will try to settle any disagreement face to face, and then through a mediator, before going to court. Although the Producer's workshop is in Queensland and some of its duties will be performed there, New Zealand law governs this agreement. The Museum's trustees sign in that capacity only and are not personally liable. Neither party may transfer its rights without the other's consent. A change to this agreement counts only if it is written down and signed for both parties, and an electronic signature is sufficient for that purpose.

- id: c058
  tags: [quarterly-fee]
  expected:
    parties: ["Ardenne Clair Fiduciaire S.à r.l.", "Moselle Kite Holdings S.A.", "Moselle Kite Finance S.A."]
    effective_date: "2021-12-13"
    annual_amount: 26600
    termination_notice_days: 90
    governing_law: "Luxembourg"
  evidence:
    - "effective as of 13 December 2021"
    - "EUR 6,650 per calendar quarter"
    - "three months' notice"
    - "Grand Duchy of Luxembourg"
  input: |
    DOMICILIATION AGREEMENT

    This agreement, effective as of 13 December 2021, has three parties: Ardenne Clair Fiduciaire S.à r.l. as Agent, and Moselle Kite Holdings S.A. and Moselle Kite Finance S.A. together as the Companies.

    The Companies may have their registered offices at the Agent's address. The Agent will receive and forward their mail, keep their share registers and make a room available for board meetings. The Companies will tell the Agent of any change in their beneficial owners.

    A single fee of EUR 6,650 per calendar quarter covers both Companies, which are jointly liable for it.

    Any party may terminate without cause on three months' notice by registered post. The laws of the Grand Duchy of Luxembourg govern.

- id: c060
  tags: [plain]
  expected:
    parties: ["Liffey Marten Occupational Health Limited", "Kilbrannock Quarries Limited"]
    effective_date: "2025-01-27"
    annual_amount: 21400
    termination_notice_days: 56
    governing_law: "Ireland"
  evidence:
    - "effective from 27 January 2025"
    - "annual fee of €21,400"
    - "56 days' notice"
    - "laws of Ireland"
  input: |
    Service Level Agreement for Workplace Health

    Provider: Liffey Marten Occupational Health Limited. Employer: Kilbrannock Quarries Limited. This agreement is effective from 27 January 2025.

    The Provider's nurse will attend the quarry to carry out hearing and lung function tests, and its physician will advise on employees returning from injury. Clinical records stay with the Provider. The Employer will be told only whether a person is fit for the work and what adjustments would help.

    The Employer will make a quiet, private room available and will pay an annual fee of €21,400.

    Either party may end the agreement on a no-fault basis by giving 56 days' notice, in which case records will be transferred securely to the new provider. The laws of Ireland govern it.

- id: c061
  tags: [numbers-in-words, signing-date]
  expected:
    parties: ["Piedmont Thrush Farms LLC", "Yadkin Hollow Turf Company"]
    effective_date: "2024-02-29"
    annual_amount: 41500
    termination_notice_days: 200
    governing_law: "North Carolina"
  evidence:
    - "effective upon its execution"
    - "twenty-ninth day of February, 2024"
    - "forty-one thousand five hundred dollars"
    - "two hundred days' written notice"
    - "laws of North Carolina"
  input: |
    FARM LEASE

    Piedmont Thrush Farms LLC, as landowner, leases to Yadkin Hollow Turf Company, as tenant, the river bottom tract shown on the survey dated August 8, 2017, for the growing of sod.

    Cash rent is forty-one thousand five hundred dollars for each year. The tenant shall lime and fertilize according to soil tests, leave the creek buffer undisturbed, and cut no timber. Hunting rights are reserved to the landowner.

    This lease is effective upon its execution and continues until either party, for any reason, gives two hundred days' written notice. It shall be read under the laws of North Carolina.

    IN TESTIMONY WHEREOF both parties have executed this lease on the twenty-ninth day of February, 2024.

- id: c062
  tags: [monthly-fee]
  expected:
    parties: ["Ipê Dourado Atendimento Ltda.", "Quillon Travel Apps Inc."]
    effective_date: "2023-09-18"
    annual_amount: 378000
    termination_notice_days: 60
    governing_law: "Brazil"
  evidence:
    - "in force as of September 18, 2023"
    - "monthly price of R$ 31,500"
    - "60 days' prior notice"
    - "laws of the Federative Republic of Brazil"
  input: |
    CUSTOMER CARE OUTSOURCING

    By this private instrument, in force as of September 18, 2023, Quillon Travel Apps Inc. contracts Ipê Dourado Atendimento Ltda. to answer its users' chat messages in Portuguese.

    1.1 The contractor will follow the client's scripts and pass refund requests to the client's own staff. No employment bond arises between the client and the contractor's attendants.

    2.1 The client will pay a monthly price of R$ 31,500. Initial training is charged one time, at R$ 12,000.

    3.1 Unmotivated termination is permitted to either party, without fine, upon 60 days' prior notice.

    4.1 The laws of the Federative Republic of Brazil govern this instrument, and the parties elect the courts of Recife.
