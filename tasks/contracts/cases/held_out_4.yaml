# Synthetic contracts between invented companies, written and labelled by a model.

- id: c064
  tags: [missing-fields, decoy-period]
  expected:
    parties: ["Foxglove Lane Realty LLC", "Merriwick Mortgage Brokers Inc."]
    effective_date: "2025-03-03"
    annual_amount: null
    termination_notice_days: 5
    governing_law: "Connecticut"
  evidence:
    - "takes effect March 3, 2025"
    - "on 5 days' notice"
    - "Connecticut law"
  input: |
    Joint Seminar Agreement

    Foxglove Lane Realty LLC and Merriwick Mortgage Brokers Inc. will together host free evening classes for first-time home buyers. Their agreement takes effect March 3, 2025.

    They will take turns providing the room. The host must announce a class 30 days ahead and may reschedule it on 10 days' notice. Slides are to be exchanged 7 days before the class, and sign-in sheets destroyed within 90 days after it.

    Each bears its own costs. Neither pays the other any fee or anything of value for referrals, and attendees are free to use any agent or lender.

    Either company may pull out of this agreement altogether, without cause, on 5 days' notice. Connecticut law governs.

- id: c065
  tags: [plain]
  expected:
    parties: ["Edelgrat Pistentechnik GmbH", "Bergbahnen Hochlärch AG"]
    effective_date: "2022-12-01"
    annual_amount: 156000
    termination_notice_days: 110
    governing_law: "Austria"
  evidence:
    - "valid and effective from 1 December 2022"
    - "EUR 156,000 per year"
    - "110 days' notice"
    - "Austrian law"
  input: |
    Full-Service Rental of Snow Groomers

    Edelgrat Pistentechnik GmbH makes two winch groomers available to Bergbahnen Hochlärch AG. The contract is valid and effective from 1 December 2022.

    I. The rental company carries out all servicing and repairs and stores the machines over the summer. The lift company supplies fuel and trained drivers and uses the machines only on closed slopes.

    II. The rent is EUR 156,000 per year. A winter with little snow gives no claim to a reduction.

    III. Both sides are entitled to terminate, without any particular ground, on 110 days' notice in writing.

    IV. Should one provision be invalid, the others remain untouched. Austrian law applies, to the exclusion of its conflict rules.

- id: c066
  tags: [mixed-language, annex]
  expected:
    parties: ["宁波鸥汀户外用品有限公司", "Ridgefinch Brands LLC"]
    effective_date: "2022-09-26"
    annual_amount: 48000
    termination_notice_days: 90
    governing_law: "New York"
  evidence:
    - "生效日期：2022年9月26日"
    - "许可费：每年48,000美元"
    - "无因解约通知期：90天"
    - "laws of the State of New York"
  input: |
    TRADEMARK LICENSE 商标许可合同

    Ridgefinch Brands LLC permits 宁波鸥汀户外用品有限公司 to use the RIDGEFINCH mark on tents sold in mainland China. The licensee must submit a sample of each model for approval and may not register any similar mark.

    The effective date, the fee and the notice for termination without cause are set out in Chinese in the Annex. This license is governed by the laws of the State of New York.

    附件：商务条款
    生效日期：2022年9月26日
    入门费（一次性）：10,000美元
    许可费：每年48,000美元
    无因解约通知期：90天
    许可产品：帐篷及天幕

- id: c068
  tags: [amendment, numbers-in-words]
  expected:
    parties: ["Chinook Slate Geoscience Ltd.", "Bowriver Helium Corp."]
    effective_date: "2021-10-04"
    annual_amount: 205000
    termination_notice_days: 21
    governing_law: "Alberta"
  evidence:
    - "effective October 4, 2021"
    - "two hundred and five thousand dollars"
    - "three weeks' notice"
    - "laws of Alberta"
  input: |
    Consulting Agreement

    Bowriver Helium Corp. engages Chinook Slate Geoscience Ltd., effective October 4, 2021, to interpret seismic surveys and recommend drilling targets. All maps and reports belong to the client. The yearly fee is one hundred and seventy thousand dollars. Either party may end the engagement without cause on ninety days' notice. The laws of Alberta govern.

    Side letter, countersigned and attached

    Further to our lunch, this confirms two changes that override the agreement above. As you are taking on the southern leases as well, the yearly fee rises to two hundred and five thousand dollars. In exchange, either of us may now end the engagement without cause on just three weeks' notice. The agreement otherwise continues from its original date.

- id: c069
  tags: [monthly-fee, decoy-period]
  expected:
    parties: ["Badgerline Copier Leasing, Inc.", "St. Orlan Academy, Inc."]
    effective_date: "2020-08-24"
    annual_amount: 4674
    termination_notice_days: 65
    governing_law: "Wisconsin"
  evidence:
    - "effective August 24, 2020"
    - "$389.50 per month"
    - "65 days' notice"
    - "Wisconsin law"
  input: |
    COPIER PLAN

    Badgerline Copier Leasing, Inc. ("we") will provide St. Orlan Academy, Inc. ("you") with one color copier, toner and repairs, effective August 24, 2020.

    PAYMENT: $389.50 per month, twelve months a year, with unlimited copies. A payment is late after 10 days.

    REPAIRS: If the machine is down for more than 3 days we will lend you another.

    MOVING: Give us 15 days' notice before relocating the machine.

    DEFAULT: If you fall 45 days behind, we may end this plan and repossess.

    EARLY EXIT: You or we may end this plan without cause on 65 days' notice. We will pick up the copier within 20 days afterward and wipe its drive.

    LAW: Wisconsin law governs this plan.

- id: c070
  tags: [plain]
  expected:
    parties: ["Haneul Birch Semiconductor Co., Ltd.", "Vaultmere Escrow Inc."]
    effective_date: "2024-05-20"
    annual_amount: 9800
    termination_notice_days: 120
    governing_law: "South Korea"
  evidence:
    - "effective from May 20, 2024"
    - "USD 9,800 each year"
    - "120 days' written notice"
    - "laws of South Korea"
  input: |
    DESIGN FILE CUSTODY AGREEMENT

    Haneul Birch Semiconductor Co., Ltd. ("Depositor") wishes to keep a sealed copy of its chip designs away from its own premises, and Vaultmere Escrow Inc. ("Custodian") agrees to hold it, effective from May 20, 2024.

    Custodian shall store the encrypted media in a fireproof vault, confirm receipt of each update, and release the media only on the written instruction of two of Depositor's officers. Custodian acquires no rights in the designs and shall make no attempt to read them.

    Depositor shall pay USD 9,800 each year.

    Either party may terminate at will on 120 days' written notice, and Custodian shall then return the media by bonded courier. The laws of South Korea govern this Agreement.

- id: c072
  tags: [chinese, amendment]
  expected:
    parties: ["北京朔桐教育科技有限公司", "天津浦荻客运有限公司"]
    effective_date: "2021-03-01"
    annual_amount: 285000
    termination_notice_days: 60
    governing_law: "China"
  evidence:
    - "自2021年3月1日起生效"
    - "调整为每年28.5万元"
    - "改为提前60天"
    - "适用中华人民共和国法律"
  input: |
    班车服务合同

    北京朔桐教育科技有限公司（甲方）委托天津浦荻客运有限公司（乙方）接送员工上下班。本合同自2021年3月1日起生效。

    1. 服务费为每年24万元，含油费及司机工资。
    2. 任何一方可提前15天通知对方，无理由解除合同。
    3. 本合同适用中华人民共和国法律。

    补充协议

    因增加一条线路，双方同意：第1条的服务费调整为每年28.5万元；第2条的通知期改为提前60天。本补充协议与原合同不一致的，以本补充协议为准，原合同生效日期及其余条款不变。

- id: c073
  tags: [missing-fields]
  expected:
    parties: ["Marrowfield University Press Ltd", "Ansel Quay Audio Ltd", "Tern & Tallow Studios Ltd"]
    effective_date: null
    annual_amount: null
    termination_notice_days: 90
    governing_law: "England and Wales"
  evidence:
    - "90 days' notice"
    - "law of England and Wales"
  input: |
    Co-production Terms

    The parties are Marrowfield University Press Ltd, Ansel Quay Audio Ltd and Tern & Tallow Studios Ltd.

    They will jointly make a podcast about the history of maps. The Press will supply the scripts and clear the rights; Ansel Quay will cast and record; Tern & Tallow will compose the music and edit. Each contributes its work at its own cost and none charges the others a fee. The recordings will be owned in equal shares and offered to listeners free, without advertising.

    Any party may terminate these terms, for whatever reason, on 90 days' notice to the other two. Episodes already released may stay online.

    The law of England and Wales governs these terms and any dispute about them.

- id: c074
  tags: [long, annex, quarterly-fee]
  expected:
    parties: ["Tundra Quill Logistics Inc.", "Maplecroft Diagnostics Corporation"]
    effective_date: "2024-06-17"
    annual_amount: 1274000
    termination_notice_days: 160
    governing_law: "Ontario"
  evidence:
    - "Agreement is effective on June 17, 2024"
    - "Fixed network fee: $318,500 per quarter"
    - "the required notice is 160 days"
    - "governed by the laws of Ontario"
  input: |
    SPECIMEN TRANSPORT AND DEPOT SERVICES AGREEMENT

    BETWEEN Tundra Quill Logistics Inc., a corporation with its head office in Winnipeg, Manitoba (the "Carrier"), AND Maplecroft Diagnostics Corporation, a corporation with its head office in Montreal, Quebec (the "Laboratory").

    The Laboratory tests blood, tissue and other specimens collected at clinics, nursing stations and care homes across a large and thinly populated region. A specimen that arrives late, warm or unlabelled may have to be collected again, sometimes from a patient who has travelled for hours to give it. The Carrier operates vehicles and depots in that region and has experience with medical freight. The parties therefore agree to the following terms and to the four Schedules, which are part of this Agreement.

    PART ONE: THE WORK

    1. Collection. The Carrier shall call at each collection site on the routes described in Schedule A and take custody of all specimens that are ready. A driver shall not leave a site before its posted cut-off time, even if told that nothing more is expected. If a site is unexpectedly locked, the driver shall telephone the Laboratory's dispatcher and wait for instructions. Every call shall be recorded by scanning the code fixed inside the site's door, including calls at which there is nothing to collect.

    2. Delivery. Specimens shall be handed to a member of staff at the Laboratory's receiving bench and shall never be left in a corridor, at a reception desk or outdoors. Custody passes when the receiving technician scans the container. Items marked urgent shall be presented first. If the number of containers delivered differs from the number collected, the driver shall remain until the vehicle has been searched and the difference has been explained or reported.

    3. Supplies. On outward journeys the Carrier shall take tubes, swabs, needles, forms and other supplies from its depots to the sites that have ordered them. It shall store those supplies in clean, heated space, issue the oldest stock first and set aside anything that has expired. The supplies belong to the Laboratory at all times and shall be kept apart from the goods of the Carrier's other customers. The Carrier shall count them whenever reasonably asked.

    4. Changes to routes. The Laboratory may add, remove or reschedule a site by written instruction, and the Carrier shall put the change into practice as soon as it safely can. The parties expect additions and removals roughly to balance and have priced the work accordingly. The Carrier may propose more efficient routes but shall not adopt them until the Laboratory's medical director is satisfied that no specimen will spend longer in transit than its stability allows.

    5. Weather and road closures. No driver is required to travel on a road that the police or the highway authority has closed, or that the driver honestly considers unsafe. In that event the Carrier shall take the specimens to the nearest place where they can be held at the right temperature, inform the Laboratory, and consider whether they can be sent by air or rail. It shall resume service as soon as conditions permit, beginning with the sites that have waited longest.

    PART TWO: STANDARDS

    6. Packaging. The Laboratory is responsible for seeing that its sites classify, seal and label specimens as the dangerous goods rules require. The Carrier shall supply rigid insulated outer containers and shall disinfect them after use. A driver may decline a package that is visibly leaking, and shall then tell both the site and the dispatcher so that it can be repacked. Drivers shall not open inner packaging or attempt to correct a label.

    7. Temperature. Each specimen shall be carried in the condition marked on its bag, following Schedule B. Every container shall hold a calibrated recorder whose readings can be matched to the specimens inside. The Carrier shall report any reading outside the permitted range before or upon delivery and shall never discard or overwrite the record. Whether an affected specimen can still be tested is a matter for the Laboratory alone.

    8. Vehicles. Vehicles shall be mechanically sound, fitted with winter tires in season and equipped with satellite tracking, a spill kit and survival gear. The load compartment shall be separated from the driver and locked whenever the vehicle is unattended. The Carrier shall not carry passengers, animals or fuel cans together with specimens. It shall keep enough spare vehicles at each depot that a breakdown does not cause a route to be cancelled.

    9. Drivers. Each driver shall hold a valid licence and a current dangerous goods certificate, wear photo identification, and be trained in spill response and patient privacy before working alone. The Carrier shall offer drivers the immunizations recommended for health care workers at its own expense. It shall plan shifts so that nobody need speed or drive while tired in order to keep to the timetable. The Laboratory may require the removal from its routes of a driver who has endangered a specimen or mistreated a patient.

    10. Communities. Several sites are located in Indigenous communities. The Carrier shall respect each community's rules on entry, shall advertise vacancies locally, and shall give fair consideration to local businesses when it needs garaging, snow clearing or relief drivers. It shall consult the nurse in charge before changing the place or manner in which collections are made.

    11. Incidents. A lost specimen, a spill, a theft or a collision shall be reported by telephone as soon as the people involved are safe. The Carrier shall search for a missing item until it is found or the Laboratory calls off the search. A written account shall follow, setting out the facts, the cause and the corrective action. The Carrier shall not discipline an employee for making an honest report, and shall not contact a patient or speak to the media about an incident.

    PART THREE: COMMERCIAL TERMS

    12. Start. The request for proposals and the Carrier's trial runs created no obligations. This Agreement is effective on June 17, 2024, and has no fixed expiry. The Carrier shall have its depots stocked and its drivers trained by the first scheduled collection, and shall accept from the previous courier any containers and keys that belong to the Laboratory.

    13. Payment. The Laboratory shall pay the amounts in Schedule C and no others. Invoices shall be sent electronically and shall quote the Laboratory's purchase order number. The Carrier bears the risk of changes in the price of fuel, labour and insurance. It shall not ask for or accept payment from a site, a physician or a patient, and it waives any carrier's or warehouse lien that it might otherwise have over specimens and supplies.

    14. No exclusivity. The Laboratory may use taxis, airlines or its own staff whenever it thinks fit and promises no minimum volume. The Carrier may serve other customers, including other laboratories, provided that their freight does not delay a route and that their specimens travel in separate containers of a different colour.

    15. Privacy. Labels and requisitions contain personal health information. The Carrier shall look at that information only so far as delivery requires, shall not copy or photograph it, and shall keep its tracking data in Canada. Its scanners shall record container numbers and not patient names. Every employee with access to specimens shall sign a confidentiality undertaking. The Carrier shall assist with any inquiry by a privacy commissioner, and these duties continue after the Agreement ends.

    16. Inspection. The Laboratory and its accrediting body may visit the depots, ride along on a route and examine training, calibration and maintenance records. The Laboratory may also send unannounced test packages through the network. The Carrier shall respond in writing to each finding and shall correct any that bears on patient safety without waiting for the final report.

    17. Responsibility for loss. The Carrier shall indemnify the Laboratory against claims arising from the operation of its vehicles or the negligence of its personnel, and shall pay the reasonable cost of collecting again any specimen that it loses or spoils. Limits of liability based on weight, whether printed on a waybill or otherwise, do not apply. The Laboratory shall indemnify the Carrier against claims arising from the performance or reporting of tests. Neither is liable for the other's loss of profit.

    18. Insurance. The Carrier shall maintain automobile and general liability insurance of at least $10,000,000 for each occurrence, with cover for the accidental release of infectious material, and shall remain in good standing with the workers' compensation board of each province in which it operates. It shall provide proof on request. Any deductible is for the Carrier's own account.

    19. Continuity. The Carrier shall keep and rehearse a plan for continuing the service through a power failure, a wildfire evacuation, an epidemic, a labour dispute or the loss of its computer systems. The plan shall include paper manifests. If the Carrier cannot run a route, the Laboratory may arrange a substitute, and the Carrier shall lend the containers and keys needed for the purpose. A strike by the Carrier's own employees is not an event beyond its control.

    PART FOUR: ENDING AND GENERAL

    20. Termination. A party may terminate at once if the other becomes bankrupt, loses a licence essential to its performance, or fails to remedy a material breach within the time reasonably specified in a written complaint. A party may also terminate without cause by following the exit procedure in Schedule D. Amounts earned up to the last day of service remain payable in either case.

    21. Subcontracting and assignment. The Carrier may use scheduled airlines and railways where Schedule A so provides, but shall not otherwise subcontract without consent, and shall never offer the work through a public ride or delivery application. Neither party may assign this Agreement without the consent of the other. The Carrier shall tell the Laboratory promptly of any change in who controls it.

    22. Law and language. Regardless of where the parties have their head offices or where a journey begins or ends, this Agreement is governed by the laws of Ontario. Disputes that senior management cannot settle shall be decided by a single arbitrator sitting in Winnipeg. The parties have expressly asked that this Agreement and the documents relating to it be drawn up in English.

    23. Whole agreement. This Agreement replaces all earlier proposals and understandings. It may be amended only in a document signed by both parties, and route instructions under section 4 are not amendments. The Carrier is an independent contractor and its drivers are not employees of the Laboratory. If any provision is found invalid it shall be severed and the remainder enforced.

    SCHEDULE A: ROUTES

    Lakeshore route. The vehicle leaves the southern depot early each weekday morning, delivers supplies to the four town clinics on its way out, and collects from them in reverse order on its way back. The dialysis unit is always the last call, so that samples drawn at the end of the morning session can be included. At the lakeside care home the driver shall use the kitchen entrance and shall wear a mask whenever an outbreak notice is posted.

    Mill route. This route serves the two hospital outposts and the occupational clinic at the paper mill. The driver must sign in at the mill gate and may not leave the marked roadway. Water samples from the municipal treatment plant are also collected on this route and shall be carried in their own container, apart from human specimens. When the river bridge is under a spring weight restriction, the Carrier shall use a lighter van rather than take the long detour.

    Northern route. Specimens from the fly-in nursing stations arrive on the scheduled afternoon flight. The Carrier shall meet the aircraft, check the containers against the air waybill and take them directly to the receiving bench. It shall follow the progress of the flight and keep a driver available if it is delayed. Containers shall not be allowed to stand on the apron. Empty containers and fresh supplies go north on the next morning's departure.

    Night shuttle. A vehicle runs between the regional receiving bench and the main laboratory every night, including weekends and statutory holidays, carrying cultures, biopsies and tests that cannot be performed locally. In winter it shall be crewed by two drivers. If the highway is closed, the load may be sent by passenger rail in a locked case, provided that the Carrier's own staff place it on the train and meet it at the other end.

    SCHEDULE B: HANDLING

    Room temperature specimens shall be kept between fifteen and twenty-five degrees Celsius. In cold weather the container shall be warmed in the depot before departure and carried into each site, so that bags are not exposed to the outside air. Blood cultures belong in this class and must never be chilled. In summer the container shall be shaded from direct sunlight.

    Refrigerated specimens shall be kept between two and eight degrees, using conditioned gel packs separated from the tubes by a divider. Packs taken straight from a freezer shall not be used, since contact with them can rupture blood cells. Tubes shall travel upright in racks, and the container shall be strapped down to limit shaking on gravel roads.

    Frozen specimens shall be carried on dry ice in a vented container, with enough ice to last for twice the expected journey. Drivers shall wear insulated gloves and keep the load compartment ventilated. Tissue in preservative shall travel in a separate sealed box, because its fumes can spoil slides. Biopsies and spinal fluid cannot be replaced, and shall be signed for individually at every change of hands.

    SCHEDULE C: PRICES

    All amounts are in Canadian dollars. The Carrier's proposal offered a price for each stop, but the Laboratory preferred a single figure that it could budget for, and the price for each stop does not apply.

    Mobilization, including the purchase of scanners and recorders, payable once: $86,000.
    Fixed network fee: $318,500 per quarter.
    Depot storage, dry ice, air and rail freight, and fuel: included in the fixed network fee.
    Performance bond to be posted by the Carrier and released on exit: $250,000.

    The fixed network fee is the only recurring amount. It is not reduced when weather prevents a run and is not increased when an additional run is needed to clear the backlog. For a part of a quarter it shall be apportioned by the day.

    SCHEDULE D: EXIT PROCEDURE

    A party that wishes to terminate without cause shall write to the other's chief executive, stating the intended last day of service. Because a replacement network takes time to organize, the required notice is 160 days. The parties shall then agree on a joint message to the sites, and neither shall announce the change before that message has gone out.

    During the notice period the Carrier shall maintain its usual standards and staffing, allow the incoming courier to accompany its drivers, and provide current route sheets with the access instructions for each site. It shall not prevent its drivers from accepting work with the incoming courier. On the last day it shall deliver every specimen in its custody, return all keys, passes and supplies, and confirm in writing that each vehicle, refrigerator and depot has been searched and found empty.

    Temperature and custody records shall be transferred to the Laboratory in a form that can be read without the Carrier's software. Once the Laboratory has confirmed that the records are complete and that its property has been returned, it shall release the performance bond. The Carrier shall then remove the Laboratory's name from its vehicles and uniforms.

    Signed on behalf of each corporation by an officer who has authority to bind it.

- id: c075
  tags: [signing-date, quarterly-fee]
  expected:
    parties: ["Officine Lunargento S.r.l.", "Showroom Calle Vespera S.p.A."]
    effective_date: "2025-09-15"
    annual_amount: 57000
    termination_notice_days: 180
    governing_law: "Italy"
  evidence:
    - "effectiveness is deferred to 15 September 2025"
    - "quarterly fee of Euro 14,250"
    - "six months' notice"
    - "Italian law"
  input: |
    SHOWROOM AGREEMENT

    Milan, 30 July 2025 (date of signature)

    Showroom Calle Vespera S.p.A. will display the lamps made by Officine Lunargento S.r.l. in its front gallery and introduce them to visiting architects. The samples remain the maker's property and are insured by the showroom while on display. Orders are passed to the maker, which is free to accept or decline them.

    The maker pays a quarterly fee of Euro 14,250, and no commission.

    Since the gallery is closed for renovation, the agreement's effectiveness is deferred to 15 September 2025. An opening reception is planned for 25 September 2025.

    Each party has the right of free withdrawal with six months' notice by certified email. The agreement is regulated by Italian law.

- id: c077
  tags: [plain]
  expected:
    parties: ["Chesapeake Osprey Interpreting LLC", "Patapsco Vale Health Partners, Inc."]
    effective_date: "2023-12-11"
    annual_amount: 165000
    termination_notice_days: 55
    governing_law: "Maryland"
  evidence:
    - "effective on December 11, 2023"
    - "$165,000 per year"
    - "55 days' written notice"
    - "Maryland law"
  input: |
    AGREEMENT FOR SIGN LANGUAGE SERVICES

    Purpose. Patapsco Vale Health Partners, Inc. wants its deaf patients to understand their care and be understood. It therefore contracts with Chesapeake Osprey Interpreting LLC, effective on December 11, 2023.

    Services. The contractor will station a certified interpreter at the main clinic during opening hours and provide video interpreting at other times. Interpreters will render everything that is said, add nothing of their own and keep patient information private.

    Payment. The clinic will pay $165,000 per year. Patients will never be billed.

    Ending the agreement. Either party may terminate without cause on 55 days' written notice. Appointments falling within that period will be honored.

    Governing law. Maryland law governs this agreement.

- id: c078
  tags: [annex, monthly-fee]
  expected:
    parties: ["Nopal Azul Datos, S.A. de C.V.", "Farmacias Cenzontle, S.A. de C.V."]
    effective_date: "2024-01-15"
    annual_amount: 312000
    termination_notice_days: 45
    governing_law: "Mexico"
  evidence:
    - "takes effect on January 15, 2024"
    - "Primary link: MXN 21,000 per month"
    - "Backup link: MXN 5,000 per month"
    - "Notice: 45 calendar days"
    - "federal laws of Mexico"
  input: |
    CONNECTIVITY CONTRACT

    Nopal Azul Datos, S.A. de C.V. will connect the distribution center of Farmacias Cenzontle, S.A. de C.V. to the internet by fiber, with a radio link as backup. The contract takes effect on January 15, 2024.

    The subscriber takes both services listed in Annex One and pays the prices shown there. It may not resell capacity. Routers are on loan and must be returned in working order.

    Either party may terminate early, without cause or liability, by giving the notice in Annex Two. The federal laws of Mexico govern.

    Annex One
    Primary link: MXN 21,000 per month
    Backup link: MXN 5,000 per month
    Trenching and installation, single payment: MXN 38,000

    Annex Two
    Notice: 45 calendar days
    Deliver to: the legal department of the other party

- id: c079
  tags: [numbers-in-words, decoy-period]
  expected:
    parties: ["Harmattan Crest Power Limited", "Ikoyi Palmfront Suites Limited"]
    effective_date: "2022-02-14"
    annual_amount: 7500000
    termination_notice_days: 30
    governing_law: "Nigeria"
  evidence:
    - "take effect on the fourteenth of February 2022"
    - "Seven Million, Five Hundred Thousand Naira"
    - "one month's notice"
    - "laws of the Federal Republic of Nigeria"
  input: |
    GENERATOR SERVICE AGREEMENT

    THIS AGREEMENT between Harmattan Crest Power Limited ("the Engineer") and Ikoyi Palmfront Suites Limited ("the Hotel") shall take effect on the fourteenth of February 2022.

    The Engineer shall service the Hotel's two standby generators every twenty-one days and shall give four days' notice of any planned shutdown. Faulty workmanship reported within ninety days shall be made good free of charge.

    The Hotel shall pay Seven Million, Five Hundred Thousand Naira per annum, not later than fourteen days after demand.

    Either party may determine this Agreement without stating a reason by one month's notice, or for breach by seven days' notice.

    This Agreement is subject to the laws of the Federal Republic of Nigeria.

- id: c081
  tags: [missing-fields]
  expected:
    parties: ["Gannet Rock Weather Systems Inc.", "Fundy Lace Ferries Ltd."]
    effective_date: "2020-05-04"
    annual_amount: 30500
    termination_notice_days: 100
    governing_law: null
  evidence:
    - "effective 4 May 2020"
    - "$30,500 a year"
    - "100 days' notice"
  input: |
    Marine Forecast Subscription

    Gannet Rock Weather Systems Inc., of Halifax, will send route forecasts to the vessels of Fundy Lace Ferries Ltd., of Saint John, effective 4 May 2020. Each forecast will cover wind, sea state, fog and icing, and a meteorologist will be available by phone whenever a gale warning is in force.

    Forecasts are advice only. The decision to sail always rests with the master, and the forecaster's total liability is limited to $50,000.

    The subscription costs $30,500 a year. Either company may drop it, without giving reasons, on 100 days' notice.

    The companies have not chosen a governing law. If they disagree, their presidents will meet in Halifax and try to resolve the matter.

- id: c082
  tags: [plain]
  expected:
    parties: ["Grayling Point Software LLC", "Keweenaw Copperleaf Transit, Inc."]
    effective_date: "2021-06-07"
    annual_amount: 44250
    termination_notice_days: 85
    governing_law: "Michigan"
  evidence:
    - "effective June 7, 2021"
    - "$44,250 per year"
    - "85 days' written notice"
    - "Michigan law"
  input: |
    MOBILE TICKETING AGREEMENT

    Keweenaw Copperleaf Transit, Inc. operates buses and wants riders to be able to pay by phone. Grayling Point Software LLC has an app for that purpose. They agree to the following, effective June 7, 2021.

    (a) The developer will publish the app in the operator's colors, keep its fare tables current and make sure that it works with screen readers.

    (b) Fares go straight to the operator's bank account. The developer takes no share and will not sell riders' travel histories.

    (c) The operator will pay $44,250 per year.

    (d) Either may terminate for convenience on 85 days' written notice. Tickets already sold will be honored.

    (e) Michigan law governs this agreement.

- id: c084
  tags: [monthly-fee]
  expected:
    parties: ["Ozark Plover Fitness LLC", "Gatewright Claims Processing, Inc."]
    effective_date: "2025-11-03"
    annual_amount: 35400
    termination_notice_days: 10
    governing_law: "Missouri"
  evidence:
    - "goes into effect Nov. 3, 2025"
    - "$2,950/month"
    - "10 days' notice"
    - "Missouri law"
  input: |
    Subject: Our deal for on-site classes

    Hi Dana,

    Here is the whole agreement between Ozark Plover Fitness LLC and Gatewright Claims Processing, Inc. It goes into effect Nov. 3, 2025.

    We'll run lunchtime yoga and strength classes in your break room, open to all of your employees. Our instructors are certified and insured, and everyone signs our waiver before a first class. You pay $2,950/month, flat, year-round. There's also a one-time $600 for mats and bands, which you keep.

    If it isn't working out for either company, for any reason, 10 days' notice by email ends it. Missouri law governs.

    Reply "agreed" and we're set.

    Marcus

    > Agreed, on behalf of Gatewright. Dana
