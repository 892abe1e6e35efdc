# Synthetic contracts between invented companies, written and labelled by a model.

- id: c022
  tags: [missing-fields, decoy-period]
  expected:
    parties: ["Bluestem Mural Collective LLC", "Halvorsen Depot Market, Inc."]
    effective_date: "2024-06-03"
    annual_amount: null
    termination_notice_days: null
    governing_law: "Minnesota"
  evidence:
    - "effective June 3, 2024"
    - "Minnesota law"
  input: |
    Commission for a Mural

    Halvorsen Depot Market, Inc. commissions Bluestem Mural Collective LLC to paint the north wall of its market hall, under this contract effective June 3, 2024.

    The artists will present a sketch within 21 days. The market then has 7 days to ask for changes. Painting will be finished within 60 days after the sketch is approved, weather permitting.

    The total price for the work is $26,000, half on approval and half on completion. Nothing further is payable.

    The contract can be terminated only for a serious breach that goes uncorrected for 15 days after written notice. If the market ever plans to paint over the mural, it will give 90 days' notice so the artists can photograph it. Minnesota law applies.

- id: c023
  tags: [numbers-in-words]
  expected:
    parties: ["Strathellen Moor Estates Ltd", "Corrievane Wind Ltd"]
    effective_date: "2019-11-11"
    annual_amount: 64300
    termination_notice_days: 270
    governing_law: "Scotland"
  evidence:
    - "from the Eleventh day of November 2019"
    - "SIXTY-FOUR THOUSAND THREE HUNDRED POUNDS"
    - "two hundred and seventy days"
    - "Law of Scotland"
  input: |
    MINUTE OF AGREEMENT between Strathellen Moor Estates Ltd ("the Proprietors") and Corrievane Wind Ltd ("the Operators").

    IT IS AGREED, with effect from the Eleventh day of November 2019, as follows:

    (One) The Operators may take vehicles over the hill track to reach their turbines, shutting all gates behind them and giving way to livestock.

    (Two) For that privilege they shall pay the sum of SIXTY-FOUR THOUSAND THREE HUNDRED POUNDS sterling yearly.

    (Three) They shall keep the track and its culverts in repair at their own expense.

    (Four) Either party may bring these presents to an end, without cause shown, on written notice of two hundred and seventy days.

    (Five) The Law of Scotland shall govern, and the parties consent to registration hereof for preservation.

- id: c024
  tags: [monthly-fee, signing-date]
  expected:
    parties: ["Gulfwhistle Pool Care LLC", "Palmetto Sound Condominium Association, Inc."]
    effective_date: "2026-01-01"
    annual_amount: 13380
    termination_notice_days: 25
    governing_law: "Florida"
  evidence:
    - "not effective until January 1, 2026"
    - "$1,115.00 each month"
    - "25 days' notice"
    - "Florida law"
  input: |
    POOL SERVICE CONTRACT

    Date signed: November 20, 2025

    The board of Palmetto Sound Condominium Association, Inc., having voted on November 12, 2025 to change vendors, engages Gulfwhistle Pool Care LLC to service its swimming pool and spa. Because the current vendor is paid through year-end, this contract is not effective until January 1, 2026.

    The technician will skim, vacuum and brush, empty the baskets, balance the water and write the readings in the log kept in the pump room. Chemicals are included. The Association will keep the gate code current.

    The Association will be billed $1,115.00 each month.

    Either side may discontinue the contract without penalty or explanation on 25 days' notice. Florida law governs.

- id: c026
  tags: [plain]
  expected:
    parties: ["Mwangaza Ridge Solar Limited", "Tumaini Grove Tea Factory Limited"]
    effective_date: "2023-03-13"
    annual_amount: 1450000
    termination_notice_days: 80
    governing_law: "Kenya"
  evidence:
    - "comes into force on 13 March 2023"
    - "KES 1,450,000 per year"
    - "80 days' written notice"
    - "laws of Kenya"
  input: |
    OPERATION AND MAINTENANCE AGREEMENT

    Tumaini Grove Tea Factory Limited owns a rooftop solar plant and appoints Mwangaza Ridge Solar Limited to run it. The appointment comes into force on 13 March 2023.

    The operator shall wash the panels, inspect the cabling, watch the inverters remotely and report the energy produced. It shall train the factory's electricians to isolate the plant safely in an emergency. All electricity generated belongs to the owner, who shall keep the roof accessible and trim overhanging trees.

    The owner shall pay KES 1,450,000 per year for these services.

    Either party is at liberty to terminate, without cause, upon 80 days' written notice. This agreement shall be construed in accordance with the laws of Kenya.

- id: c027
  tags: [decoy-period]
  expected:
    parties: ["Cedarglass Identity, Inc.", "Rainier Fork Credit Cooperative"]
    effective_date: "2024-10-21"
    annual_amount: 128000
    termination_notice_days: 180
    governing_law: "Washington"
  evidence:
    - "Effective Oct. 21, 2024"
    - "$128,000 annually"
    - "for convenience requires 180 days' notice"
    - "Washington State law"
  input: |
    Verification Services: Summary Agreement

    Effective Oct. 21, 2024, Cedarglass Identity, Inc. will check the identity documents of people applying for accounts with Rainier Fork Credit Cooperative, for $128,000 annually.

    Time limits. Invoices are due in 30 days. Security incidents must be reported in 2 days. Vendor will give 60 days' notice of a new subprocessor and 90 days' notice before retiring an API version. Document images are purged after 14 days.

    Exit. Termination for breach requires 45 days' notice and an opportunity to cure. Termination for convenience requires 180 days' notice. Either right may be used by either party. After any termination the cooperative has 120 days to export its audit records.

    Washington State law governs, without regard to conflict rules.

- id: c028
  tags: [chinese, missing-fields]
  expected:
    parties: ["深圳砾川电子有限公司", "东莞墨杉模具有限公司"]
    effective_date: "2022-12-05"
    annual_amount: null
    termination_notice_days: null
    governing_law: "China"
  evidence:
    - "于2022年12月5日生效"
    - "适用中华人民共和国法律"
  input: |
    保密协议

    披露方：深圳砾川电子有限公司
    接收方：东莞墨杉模具有限公司

    为评估耳机外壳的开模事宜，披露方将向接收方提供图纸及样品。接收方仅可将上述资料用于报价，不得复制、转交第三方或用于自行生产。

    接收方违反保密义务的，应一次性支付违约金人民币200,000元。双方无须就资料的提供支付任何费用。

    本协议于2022年12月5日生效，保密义务持续至相关信息公开为止。本协议的订立、解释及履行适用中华人民共和国法律。

- id: c030
  tags: [annex, monthly-fee]
  expected:
    parties: ["Quokkaline Fleet Pty Ltd", "Swanreach Home Nursing Pty Ltd"]
    effective_date: "2023-07-03"
    annual_amount: 58320
    termination_notice_days: 90
    governing_law: "Western Australia"
  evidence:
    - "commences on 3 July 2023"
    - "Rental for the whole fleet: $4,860 per month"
    - "Item 4. Notice: 90 days"
    - "law of Western Australia"
  input: |
    VEHICLE HIRE DEED

    Quokkaline Fleet Pty Ltd hires to Swanreach Home Nursing Pty Ltd the vehicles in Item 1 of the Schedule. This deed commences on 3 July 2023.

    The hirer must pay the rental in Item 2, allow only licensed employees to drive, and pay its own fines. The owner must register, insure and service the vehicles. After an accident the hirer bears the excess in Item 3.

    A party may terminate at any time, without default by the other, by giving the notice in Item 4. The law of Western Australia governs this deed.

    SCHEDULE
    Item 1. Six white hybrid hatchbacks
    Item 2. Rental for the whole fleet: $4,860 per month
    Item 3. Excess: $1,200 per claim
    Item 4. Notice: 90 days

- id: c031
  tags: [plain]
  expected:
    parties: ["Azulejo Bravo Eventos, Lda.", "Ventomar Conservas, S.A."]
    effective_date: "2022-05-09"
    annual_amount: 33000
    termination_notice_days: 70
    governing_law: "Portugal"
  evidence:
    - "produces its effects from 9 May 2022"
    - "33,000 euros per year"
    - "70 days' prior notice"
    - "Portuguese law"
  input: |
    FESTIVAL NAMING RIGHTS

    First party: Azulejo Bravo Eventos, Lda., organiser of a summer music festival on the Setúbal waterfront.
    Second party: Ventomar Conservas, S.A., a producer of tinned fish.

    Clause One. The riverside stage shall bear the second party's name on all posters, tickets and maps, and the second party may run a tasting stall beside it.

    Clause Two. In return the second party pays 33,000 euros per year.

    Clause Three. The choice of performers rests with the first party alone.

    Clause Four. This contract produces its effects from 9 May 2022 and may be freely terminated by either party with 70 days' prior notice.

    Clause Five. Portuguese law governs all matters arising from it.

- id: c032
  tags: [missing-fields, numbers-in-words]
  expected:
    parties: ["Thistledown Seed Library Association", "Garrow Mill Cold Stores Ltd"]
    effective_date: null
    annual_amount: 2400
    termination_notice_days: 42
    governing_law: null
  evidence:
    - "two thousand four hundred pounds a year"
    - "forty-two days' notice"
  input: |
    Terms for freezer space

    Garrow Mill Cold Stores Ltd will set aside one bay in its smaller freezer for the collection of Thistledown Seed Library Association.

    The seed is to arrive in sealed foil packets inside numbered tubs. The store will hold the bay at minus eighteen degrees and will ring the Association's secretary straight away should the plant fail. Members may visit in working hours if accompanied by a warehouseman. The store gives no assurance that any seed will germinate.

    The Association will pay two thousand four hundred pounds a year.

    If either wishes to give up the arrangement, for good reason or none, forty-two days' notice is to be given by letter. There are no other terms.

- id: c034
  tags: [amendment, decoy-period]
  expected:
    parties: ["Peachstone Linen Supply, Inc.", "Magnolia Verge Surgical Center LLC"]
    effective_date: "2020-06-01"
    annual_amount: 67200
    termination_notice_days: 105
    governing_law: "Georgia"
  evidence:
    - "effective as of June 1, 2020"
    - "$67,200 a year"
    - "is lengthened to 105 days"
    - "laws of the State of Georgia"
  input: |
    AMENDMENT TO LAUNDRY AGREEMENT

    Peachstone Linen Supply, Inc. and Magnolia Verge Surgical Center LLC are parties to a Laundry Agreement effective as of June 1, 2020. It provides for a charge of $67,200 a year, payment within 30 days, and termination without cause on 60 days' notice. They now restate it with these changes, which relate back to that same effective date:

    1. The notice for termination without cause is lengthened to 105 days.

    2. The time for payment is extended to 40 days.

    3. The supplier will keep a reserve of gowns and drapes sufficient for 3 days on the center's premises.

    The charge is not affected. The Agreement, as amended, remains subject to the laws of the State of Georgia.

- id: c035
  tags: [signing-date, missing-fields]
  expected:
    parties: ["Lumivaara Games Oy", "Northmoth Audio Ltd"]
    effective_date: "2025-08-19"
    annual_amount: null
    termination_notice_days: 30
    governing_law: "Finland"
  evidence:
    - "binding from the moment it is signed"
    - "Signed by both parties on 19 August 2025"
    - "30 days' notice"
    - "laws of Finland"
  input: |
    EVALUATION LICENCE

    Northmoth Audio Ltd lets Lumivaara Games Oy try its spatial sound engine, version 4, released on 5 June 2025. The studio may build internal prototypes with the engine but may not ship it in a game, publish benchmarks or attempt to recover the source code.

    The evaluation is free of charge. The engine is supplied as it is, with no support, and any suggestions the studio makes may be used without payment.

    This licence is binding from the moment it is signed. Either party may end it for any reason on 30 days' notice, and the studio must then delete the engine. The laws of Finland apply.

    Signed by both parties on 19 August 2025 in Helsinki.

- id: c036
  tags: [long, amendment]
  expected:
    parties: ["Thornmere Wharf Properties Limited", "Picklewick Preserves Limited"]
    effective_date: "2018-06-25"
    annual_amount: 212500
    termination_notice_days: 240
    governing_law: "England and Wales"
  evidence:
    - "takes effect on 25 June 2018"
    - "shall instead be £212,500 a year"
    - "there is substituted a period of 240 days"
    - "governed by the law of England and Wales"
  input: |
    LEASE OF UNIT 7, THORNMERE WHARF TRADING ESTATE

    Bound with the deed of variation and the estate regulations

    PARTIES

    Thornmere Wharf Properties Limited, whose registered office is in Bristol (the Landlord), and Picklewick Preserves Limited, whose registered office is in Hereford (the Tenant). The estate is managed on the Landlord's behalf by Gorse & Pallister LLP, which is not a party to this lease and has no liability under it.

    1. What is let

    The Landlord lets to the Tenant the single-storey factory and warehouse known as Unit 7, with its two-storey office block and the concrete yard in front of it, all edged red on the plan (the Premises). The Premises include the doors, windows, roof lights, floor slab and internal finishes, and all pipes and cables that serve them alone. They do not include the airspace above the roof, the minerals beneath the slab or the retaining wall along the canal. The Tenant has had the Premises surveyed and takes them in the state in which it finds them.

    2. Rights granted

    The Tenant and its visitors may pass over the estate roads, with or without vehicles, at all times. The Tenant may use the shared drains, mains and ducts, may park in the eighteen spaces marked with its unit number, and may display its name on the board at the estate entrance in the Landlord's standard lettering. In an emergency its staff may leave through the yard of the adjoining unit. No other right is granted, and none is to be implied from the way in which the estate was used before this lease.

    3. Rights kept back

    The Landlord may lay new services under the yard, erect scaffolding against the building in order to repair neighbouring property, and alter the layout of the estate roads, so long as lorries can still reach the loading doors. It may build on its other land even if this reduces the light reaching the Premises. In exercising these rights it shall cause as little disturbance as is reasonably practicable, shall observe the Tenant's hygiene rules, and shall promptly make good any physical damage that it does.

    4. Use

    The Premises may be used for the manufacture, bottling, storage and wholesale distribution of jams, pickles and sauces, with ancillary offices, and for no other purpose without the Landlord's consent. Nobody may sleep there. The Tenant shall not hold an auction, keep animals or sell to the public from the yard. The Landlord gives no assurance that the permitted use is allowed under planning legislation, and the Tenant confirms that it has made its own enquiries of the local authority.

    5. Commencement

    This lease takes effect on 25 June 2018, from which day the Tenant is entitled to possession, and it continues for twenty years unless ended sooner under its terms. Any access that the Tenant was given beforehand in order to take measurements was by permission only and created no tenancy.

    6. Repair

    The Tenant shall keep the Premises clean and in good repair, but need not put them into any better condition than is shown in the photographic record that both parties have initialled. It shall clear the gutters each autumn, have the roller doors and the heating plant serviced by competent contractors, and replace broken glass with glass of the same quality. It is not obliged to repair damage caused by a risk against which the Landlord has insured, unless the insurer refuses to pay because of something that the Tenant has done.

    If the Landlord finds that the Tenant has neglected a repair, it may serve a schedule describing the work required. Should the Tenant fail to begin that work within a reasonable time and to carry it through diligently, the Landlord may enter and do the work itself, and the proper cost will be a debt due from the Tenant. The Tenant shall redecorate the offices whenever reasonably necessary and in any case shortly before it leaves, using colours that the Landlord has approved.

    7. Alterations

    The Tenant shall not cut into the steel frame or extend the building. It may install boiling pans, bottling lines, cold rooms, extraction equipment and demountable partitions if it first supplies drawings and an engineer's confirmation that the slab and roof will bear the load. Any opening made in the cladding must be properly weathered. All work shall be done with good materials and in compliance with building regulations, and the Tenant shall give the Landlord a set of drawings showing the work as actually built.

    8. Rent

    The Tenant shall pay a rent of £168,000 a year by bank transfer, without deduction or set-off. The rent is inclusive of the Landlord's costs of insuring the building and maintaining the estate, and there is no separate service charge. On taking possession the Tenant shall lodge a deposit of £42,000, which the Landlord shall hold in a separate account and return with the interest earned when the Tenant has left and met its obligations.

    9. Outgoings

    The Tenant shall pay the business rates and shall contract directly with the suppliers of electricity, gas, water and telecommunications. It shall not agree a new rating assessment without consulting the Landlord, nor give up any part of the electrical capacity reserved for the Premises. Tax on the Landlord's receipt of rent, or on any dealing with its own interest in the estate, is for the Landlord to bear.

    10. Drains, smells and waste

    The Tenant acknowledges that sugar, vinegar and fruit pulp can damage drains and pollute the canal. It shall obtain a trade effluent consent, pass all process water through a settlement tank, and ensure that nothing but rain enters the surface water gullies. Bulk liquids shall be stored within a bund. The Tenant shall fit and maintain carbon filters so that cooking smells do not become a nuisance to other occupiers, shall keep food waste in sealed containers, and shall employ a pest control contractor whose reports the Landlord may see.

    The Tenant is not responsible for contamination that was in the ground before it took possession, including any left by the gasworks that formerly stood on the site. If such contamination has to be investigated or removed, the Landlord shall arrange and pay for the work and shall plan it, so far as possible, to avoid the soft fruit season.

    11. Compliance with law

    The Tenant shall comply with all legislation affecting the Premises or its business there, including that on food safety, fire precautions and the health of its workers. It shall send the Landlord a copy of any official notice concerning the building as soon as it is received. It shall not apply for planning permission without consent, and shall do nothing that lowers the building's energy rating. Each party shall share with the other the information it holds about energy and water consumption.

    12. Insurance

    The Landlord shall insure the building for its full rebuilding cost against fire, storm, flood, impact, explosion and such other risks as a prudent owner would cover. The Tenant shall insure its own machinery and stock and shall maintain public liability cover of not less than £5,000,000. It shall follow the insurer's reasonable requirements, particularly those concerning the stacking of pallets and the charging of forklift batteries, and shall tell the Landlord if the Premises are to be left unoccupied.

    If insured damage makes the Premises unfit for use, the rent or a fair share of it is suspended until they have been restored. The Landlord shall claim promptly, seek the necessary permissions and apply the proceeds to rebuilding. The replacement need not be identical but must be no less convenient for the Tenant's business. If rebuilding proves legally impossible, this lease ends and the proceeds of the building insurance belong to the Landlord.

    13. Dealings

    The Tenant may assign the whole of this lease with the Landlord's consent, which shall not be unreasonably withheld. It is reasonable to refuse if rent is in arrear or if the proposed assignee's accounts do not show that it can meet the Tenant's obligations. The Tenant shall not assign or underlet part only. It may share occupation with a company in its own group, provided that no tenancy is created and that the sharing stops when the company leaves the group.

    14. The Landlord's promises

    So long as the Tenant performs its obligations, it may occupy the Premises without interruption by the Landlord or anyone claiming through the Landlord. The Landlord shall keep the estate roads surfaced, lit and gritted, maintain the canal wall and the boundary fence, and tend the planted areas. It shall not let either adjoining unit for the handling of refuse, the spraying of vehicles or any other trade likely to taint food. It is not liable for a temporary failure of these services that is outside its control.

    15. Break right

    Either party may end this lease at any time, and without having to give a reason, by serving on the other not less than 365 days' written notice. A notice once served cannot be withdrawn except by agreement. The Landlord shall refund any rent paid for a period after the lease has ended. The ending of the lease does not affect a claim that either party already has against the other.

    16. Forfeiture

    The Landlord may re-enter the Premises, and this lease will then end, if the rent is seriously in arrear after a written demand, if the Tenant persists in a substantial breach after being required to remedy it, or if the Tenant goes into insolvent liquidation. This is without prejudice to the Tenant's right to ask the court for relief. Acceptance of rent by the managing agent's automated system does not waive a breach of which the Landlord has complained.

    17. Leaving

    When the lease ends the Tenant shall remove its machinery, stock and signs, fill any holes left in the slab, have the drains jetted and hand over all keys with the maintenance records. Goods left behind may be sold by the Landlord as the Tenant's agent, and the Landlord shall account for the proceeds after deducting its costs. While a notice to end the lease is running, the Landlord may put up a letting board and show prospective tenants round by appointment.

    18. Notices, law and third parties

    A notice must be in writing and delivered by hand or by recorded post to the recipient's registered office; email is not sufficient. Nobody other than the parties and their successors may enforce this lease. A disagreement about the physical state of the Premises shall be decided by an independent chartered surveyor acting as an expert. This lease and any deed supplemental to it are governed by the law of England and Wales.

    DEED OF VARIATION

    This deed is made between the same Landlord and Tenant and is supplemental to the lease set out above. The Tenant's business has grown, and it has asked to take the vacant store behind the Premises, known as Unit 7A, for the keeping of empty jars. The Landlord has agreed, and the parties have used the occasion to revisit certain other terms. They do not intend a surrender and regrant, and the date on which the lease took effect is unaltered.

    A. The Premises now include Unit 7A and the covered way leading to it. The Tenant may form one doorway in the wall between the two buildings, fitted with a fire shutter linked to the alarm, and need not block it up again when it leaves. The repairing obligation applies to the added space by reference to a second set of photographs, which the parties have initialled. The number of parking spaces is increased to twenty-four.

    B. The Tenant proposed during negotiations that the rent for the enlarged Premises should be £195,000, and the Landlord asked for £230,000. Neither figure was accepted. The rent reserved by clause 8 shall instead be £212,500 a year for the whole of the enlarged Premises, on the same inclusive basis as before. The deposit is not increased. The Tenant shall make one contribution of £3,500 to the Landlord's legal costs of this deed.

    C. The Tenant may place solar panels on the southern slope of the roof, subject to clause 7, and may use or sell the electricity that they generate. It shall lift them at its own expense if the roof beneath needs attention. Despite clause 4, it may open a small factory shop on Saturday mornings, provided that customers are kept apart from moving lorries by a fixed barrier.

    D. In clause 15, for the period of notice there stated there is substituted a period of 240 days. The right remains available to both parties. Except as varied by this deed the lease continues in full force, and if the two documents are inconsistent this deed prevails.

    ESTATE REGULATIONS

    Traffic. The speed limit on the estate is ten miles an hour. Drivers shall follow the one-way system and shall not reverse on to the spine road without a banksman. Lorries waiting to unload must stand within the occupier's own yard with their engines switched off. Trailers may not be left on the roads overnight, and vehicles may not be washed or repaired anywhere on the estate. Forklift trucks crossing a shared road must show a flashing lamp.

    Security. The main gate is locked during the hours of darkness, when entry is by fob. Each occupier shall keep a list of those who hold its fobs, report a lost fob at once, and give the managing agent the telephone numbers of two keyholders. Intruder alarms must silence themselves automatically. The cameras at the gate are there to deter crime, but the Landlord does not undertake to watch them and accepts no responsibility for goods left outside.

    Fire. Hydrants and escape routes must be kept clear. Timber pallets, cardboard and gas cylinders shall be stored well away from any building, the cylinders in a locked cage. Nothing may be burned in the open. Contractors who are to weld or use a flame on a roof must first obtain a permit from the managing agent and must remain on watch after finishing. The assembly point for all units is the grass beside the old crane.

    The canal. The towpath is a public right of way and must not be obstructed. Nobody may draw water from the canal, moor a boat against the estate wall or fish from it. Any spillage that might reach the water must be reported immediately, whatever the hour; absorbent booms are kept in the yellow locker by the gatehouse. Outside lights shall be angled downwards so as not to disturb the bats that feed along the bank.

    Neighbours. There are houses on the far side of the canal. Occupiers working at night shall keep their loading doors closed when not in use and shall not tip glass into skips or play radios outdoors. Complaints from residents are to be passed to the managing agent, who will try to resolve them informally. The Landlord may add to these regulations in the interests of good management, but no regulation may take away a right granted by the lease.

    Winter. Each occupier is responsible for clearing snow and ice from its own yard and steps, and may take grit for that purpose from the bins on the spine road. Snow must not be pushed into the canal or heaped against a neighbour's fence. A unit that is to be closed over the Christmas holiday shall have its water turned off at the stopcock or its heating left on at a setting sufficient to keep the pipes from freezing.

    Executed as a deed by each party, acting by a director in the presence of a witness.

- id: c037
  tags: [plain]
  expected:
    parties: ["Keystone Wren Actuarial LLC", "Allegheny Glassworkers Benefit Fund"]
    effective_date: "2021-01-19"
    annual_amount: 92500
    termination_notice_days: 45
    governing_law: "Pennsylvania"
  evidence:
    - "effective January 19, 2021"
    - "fixed fee of $92,500 per year"
    - "45 days' written notice"
    - "Pennsylvania law"
  input: |
    ENGAGEMENT OF PLAN ACTUARY

    The Allegheny Glassworkers Benefit Fund (the "Fund") retains Keystone Wren Actuarial LLC (the "Actuary"), effective January 19, 2021.

    Scope. The Actuary will value the plan's liabilities, certify its funded status, calculate benefits for retiring members and attend meetings of the trustees. It may rely on census data furnished by the Fund without auditing them. It gives no investment advice and has no discretion over plan assets.

    Compensation. The Fund will pay a fixed fee of $92,500 per year. The Actuary will accept no commission from any third party.

    Duration. The engagement continues until either party, with or without cause, gives 45 days' written notice. Working papers will be passed to any successor.

    Pennsylvania law governs this engagement.

- id: c039
  tags: [monthly-fee, decoy-period]
  expected:
    parties: ["Dunecrest Facilities LLC", "Al Marwaha Dental Clinic LLC"]
    effective_date: "2024-12-02"
    annual_amount: 45600
    termination_notice_days: 60
    governing_law: "United Arab Emirates"
  evidence:
    - "effective from 02 December 2024"
    - "AED 3,800 monthly"
    - "two months' written notice"
    - "federal laws of the United Arab Emirates"
  input: |
    AIR CONDITIONING MAINTENANCE CONTRACT

    First Party: Dunecrest Facilities LLC
    Second Party: Al Marwaha Dental Clinic LLC

    This contract is effective from 02 December 2024. The First Party shall clean the filters every 30 days, disinfect the ducts every 180 days and attend any breakdown on the day it is reported.

    The Second Party shall pay AED 3,800 monthly, by transfer within 15 days of the tax invoice. A visit may be postponed on 3 days' notice.

    Should either Party wish to terminate for its own convenience, it shall serve two months' written notice. In case of breach, the injured Party may terminate after a warning of 10 days has gone unheeded.

    The federal laws of the United Arab Emirates shall govern.

- id: c040
  tags: [quarterly-fee, numbers-in-words]
  expected:
    parties: ["Sprucehaven Moorage Ltd.", "Orca Lantern Tours Inc."]
    effective_date: "2022-03-15"
    annual_amount: 35200
    termination_notice_days: 84
    governing_law: "British Columbia"
  evidence:
    - "from the fifteenth day of March, 2022"
    - "eight thousand eight hundred dollars"
    - "every three months"
    - "twelve weeks' notice"
    - "laws of British Columbia"
  input: |
    BERTH LICENCE

    Sprucehaven Moorage Ltd., the marina, permits Orca Lantern Tours Inc., the boat owner, to tie up two passenger vessels on the outer float. This licence has effect from the fifteenth day of March, 2022.

    The owner shall pay eight thousand eight hundred dollars every three months, all year round, whether or not the vessels are in the water. Shore power and fresh water are included.

    Passengers must be escorted along the dock. No fuel, bilge water or sewage may be discharged in the harbour. The marina may shift a vessel when a storm makes it prudent.

    Either party may revoke this licence at pleasure on twelve weeks' notice. It is governed by the laws of British Columbia.

- id: c042
  tags: [mixed-language, decoy-period]
  expected:
    parties: ["Merlion Quay Cold Chain Pte. Ltd.", "厦门汐禾食品有限公司"]
    effective_date: "2023-06-19"
    annual_amount: 76000
    termination_notice_days: 50
    governing_law: "Singapore"
  evidence:
    - "自2023年6月19日起生效"
    - "SGD 76,000 per year"
    - "须提前50天书面通知"
    - "laws of Singapore"
  input: |
    冷库仓储协议 Cold Storage Agreement

    保管方 Warehouse: Merlion Quay Cold Chain Pte. Ltd.
    存货方 Depositor: 厦门汐禾食品有限公司

    本协议自2023年6月19日起生效。保管方为存货方的速冻点心提供冷冻库位，存货方应在货物到港前5天发出入库通知。

    The storage charge is SGD 76,000 per year, payable within 30 days of invoice. Claims for damaged goods must be made within 14 days of release.

    一方违约且在20天内未改正的，另一方可立即解约。无违约情形而提前解约的，须提前50天书面通知对方。

    Goods left behind may be sold 90 days after termination. The laws of Singapore govern this agreement.
