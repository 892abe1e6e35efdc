# Synthetic contracts between invented companies, written and labelled by a model.

- id: c003
  tags: [dev, plain]
  expected:
    parties: ["Larkhollow Analytics, Inc.", "Pemberdale Grocers LLC"]
    effective_date: "2024-03-01"
    annual_amount: 54000
    termination_notice_days: 60
    governing_law: "New York"
  evidence:
    - "effective as of March 1, 2024"
    - "annual subscription fee of $54,000"
    - "60 days' written notice"
    - "laws of the State of New York"
  input: |
    SOFTWARE SUBSCRIPTION AGREEMENT

    This Agreement is effective as of March 1, 2024 between Larkhollow Analytics, Inc. ("Provider") and Pemberdale Grocers LLC ("Customer").

    1. Access. Provider will make its demand forecasting platform available to Customer's employees for use in planning store inventory. Customer may not resell the platform or use it to build a competing product.

    2. Fees. Customer will pay an annual subscription fee of $54,000, invoiced in advance.

    3. Data. Customer owns all sales data that it uploads. Provider will use that data only to deliver the service and will delete it on request.

    4. Termination. Either party may terminate this Agreement for convenience on 60 days' written notice.

    5. Law. This Agreement is governed by the laws of the State of New York.

- id: c007
  tags: [dev, monthly-fee, decoy-period]
  expected:
    parties: ["Brightwick Cleaning Services Ltd", "Ossery & Vane Architects LLP"]
    effective_date: "2023-09-04"
    annual_amount: 16200
    termination_notice_days: 45
    governing_law: "England and Wales"
  evidence:
    - "takes effect on 4 September 2023"
    - "£1,350 per calendar month"
    - "45 days' notice in writing"
    - "law of England and Wales"
  input: |
    Office Cleaning Contract

    Brightwick Cleaning Services Ltd (the Contractor) agrees to clean the second-floor studio of Ossery & Vane Architects LLP (the Client) every weekday evening. The contract takes effect on 4 September 2023.

    The charge is £1,350 per calendar month, which covers labour, equipment and consumables. Invoices fall due 14 days after issue. Keys remain the Client's property and must be signed for.

    If the standard of cleaning is unsatisfactory the Client shall say so, and the Contractor has 7 days to put matters right, failing which the Client may end the contract at once. Where there is no complaint, either side may still end it by giving 45 days' notice in writing.

    The law of England and Wales applies.

- id: c012
  tags: [dev, signing-date]
  expected:
    parties: ["Tannwerk Aufzüge GmbH", "Hotel Silberweide AG"]
    effective_date: "2025-01-01"
    annual_amount: 8640
    termination_notice_days: 90
    governing_law: "Germany"
  evidence:
    - "enters into force on 1 January 2025"
    - "EUR 8,640 per year"
    - "notice of 90 days"
    - "laws of the Federal Republic of Germany"
  input: |
    LIFT MAINTENANCE AGREEMENT

    Signed in Stuttgart on 18 November 2024 by Tannwerk Aufzüge GmbH, as maintenance company, and Hotel Silberweide AG, as operator.

    § 1 The maintenance company inspects, lubricates and adjusts the three passenger lifts in the operator's main building and keeps an emergency line staffed around the clock.

    § 2 The remuneration amounts to EUR 8,640 per year. Spare parts are offered separately and fitted only after approval.

    § 3 This agreement enters into force on 1 January 2025 and runs for an indefinite period. Ordinary termination is open to each party with written notice of 90 days.

    § 4 Side agreements require written form. The laws of the Federal Republic of Germany apply.

- id: c017
  tags: [dev, missing-fields]
  expected:
    parties: ["Quillfeather Biologics, Inc.", "Norrow Instruments Corp."]
    effective_date: "2022-06-14"
    annual_amount: null
    termination_notice_days: null
    governing_law: "Massachusetts"
  evidence:
    - "effective June 14, 2022"
    - "laws of the Commonwealth of Massachusetts"
  input: |
    MUTUAL NONDISCLOSURE AGREEMENT

    Quillfeather Biologics, Inc. and Norrow Instruments Corp. wish to explore a joint assay product and, effective June 14, 2022, agree as follows.

    Each will hold in confidence any nonpublic technical or business information received from the other, use it solely to evaluate the project, and share it only with employees who need to know it. These duties do not cover information that is already public or that the recipient develops independently.

    No license is granted and neither company is obliged to proceed with any transaction. On request, the recipient will promptly return or destroy all samples and documents. The obligations above last for as long as the information remains confidential.

    The laws of the Commonwealth of Massachusetts govern this agreement.

- id: c020
  tags: [dev, quarterly-fee, numbers-in-words]
  expected:
    parties: ["Kestrane Advisory Pte. Ltd.", "Lumora Shipping Pte. Ltd."]
    effective_date: "2024-07-15"
    annual_amount: 50000
    termination_notice_days: 21
    governing_law: "Singapore"
  evidence:
    - "takes effect on the fifteenth of July 2024"
    - "twelve thousand five hundred Singapore dollars"
    - "for each quarter"
    - "twenty-one days' written notice"
    - "governed by Singapore law"
  input: |
    Dear Ms Tan,

    Retainer for sanctions compliance advice

    Thank you for choosing Kestrane Advisory Pte. Ltd. This letter records the terms on which we will act for Lumora Shipping Pte. Ltd., and it takes effect on the fifteenth of July 2024.

    We will screen your charterers, review cargo documents that your operations desk refers to us, and brief your board when the rules change. Our retainer is twelve thousand five hundred Singapore dollars for each quarter, however many questions you send.

    You may bring the engagement to an end whenever you wish on twenty-one days' written notice, and so may we. Our relationship is governed by Singapore law.

    Please countersign and return the enclosed copy.

    Yours sincerely,
    Managing Director

- id: c025
  tags: [dev, plain]
  expected:
    parties: ["Wattlecombe Dairy Pty Ltd", "Port Merrin Netball Club Inc"]
    effective_date: "2025-02-10"
    annual_amount: 17500
    termination_notice_days: 28
    governing_law: "Victoria"
  evidence:
    - "starts on 10 February 2025"
    - "A$17,500 each year"
    - "28 days' notice"
    - "law of Victoria"
  input: |
    Community Sponsorship Agreement

    Who is agreeing? Wattlecombe Dairy Pty Ltd (the sponsor) and Port Merrin Netball Club Inc (the club).

    When does it start? The agreement starts on 10 February 2025.

    What does the sponsor give? A$17,500 each year, to be spent on coaching, court hire and junior uniforms.

    What does the club give? The sponsor's logo on the front of all playing bibs, a banner at home games and a thank-you in the club newsletter. The club won't take on another dairy brand as a sponsor.

    Can we walk away? Yes. Either of us can end the agreement for any reason with 28 days' notice by email.

    Which law applies? The law of Victoria.

- id: c029
  tags: [dev, amendment]
  expected:
    parties: ["Redgully Security Partners LLC", "Calloway Bend Storage, Inc."]
    effective_date: "2021-05-01"
    annual_amount: 103500
    termination_notice_days: 75
    governing_law: "Texas"
  evidence:
    - "effective May 1, 2021"
    - "replaced with $103,500 per year"
    - "75 days' prior notice"
    - "Texas law governs"
  input: |
    PATROL SERVICES AGREEMENT (with Amendment No. 1 attached)

    Redgully Security Partners LLC ("Redgully") and Calloway Bend Storage, Inc. ("Owner") enter into this Agreement effective May 1, 2021.

    A. Redgully will patrol Owner's yard from dusk to dawn with a licensed, unarmed officer and deliver a log each morning.

    B. Owner will pay $88,000 per year.

    C. Either party may terminate without cause on 30 days' prior notice.

    D. Texas law governs.

    AMENDMENT NO. 1

    Owner having opened a second yard, the parties agree that the patrol covers both. The fee in Section B is replaced with $103,500 per year. Section C is deleted and now reads: "Either party may terminate without cause on 75 days' prior notice." Everything else, including the Agreement's effective date, is unchanged.

- id: c033
  tags: [dev, chinese, monthly-fee]
  expected:
    parties: ["杭州澜屿云科技有限公司", "苏州禾砚纺织有限公司"]
    effective_date: "2024-05-01"
    annual_amount: 81600
    termination_notice_days: 30
    governing_law: "China"
  evidence:
    - "自2024年5月1日起生效"
    - "每月人民币6,800元"
    - "提前30日书面通知"
    - "适用中华人民共和国法律"
  input: |
    服务器托管合同

    甲方：苏州禾砚纺织有限公司
    乙方：杭州澜屿云科技有限公司

    第一条 乙方为甲方提供机柜、电力及网络接入，并负责机房的日常巡检。服务器及其中的数据归甲方所有。

    第二条 托管费为每月人民币6,800元，甲方以银行转账方式支付。

    第三条 本合同自2024年5月1日起生效。任何一方提前30日书面通知对方，即可解除本合同，无须说明理由。

    第四条 本合同适用中华人民共和国法律。本合同一式两份，双方各执一份。

- id: c038
  tags: [dev, annex]
  expected:
    parties: ["Fjellrev Kartdata AS", "Moorhen Route Planning B.V."]
    effective_date: "2023-04-03"
    annual_amount: 31200
    termination_notice_days: 120
    governing_law: "Norway"
  evidence:
    - "in force from 3 April 2023"
    - "Road network licence: EUR 31,200 a year"
    - "Notice period under clause 3: 120 days"
    - "governed by Norwegian law"
  input: |
    MAP DATA LICENCE

    Licensor: Fjellrev Kartdata AS
    Licensee: Moorhen Route Planning B.V.

    1. This licence is in force from 3 April 2023. It allows the Licensee to embed the Licensor's road network data in its fleet navigation product, but not to distribute the raw files.

    2. The Licensee shall pay the charges in Annex A.

    3. A party may terminate without giving reasons by observing the notice period in Annex A. The Licensee must then erase its copies.

    4. The licence is governed by Norwegian law. Disputes go to arbitration in Stockholm.

    ANNEX A: COMMERCIAL PARTICULARS

    Initial format conversion, charged once: EUR 4,000
    Road network licence: EUR 31,200 a year
    Delivery format: GeoPackage
    Notice period under clause 3: 120 days

- id: c041
  tags: [dev, plain]
  expected:
    parties: ["Tamarack Hollow Grounds Ltd.", "Bellcrest Seniors Residence Inc."]
    effective_date: "2022-10-17"
    annual_amount: 22800
    termination_notice_days: 15
    governing_law: "Ontario"
  evidence:
    - "comes into effect on October 17, 2022"
    - "$22,800 per annum"
    - "15 days' written notice"
    - "laws of the Province of Ontario"
  input: |
    GROUNDS CARE AND SNOW CLEARING

    Bellcrest Seniors Residence Inc. hires Tamarack Hollow Grounds Ltd. to look after its lawns, paths and parking lot under this contract, which comes into effect on October 17, 2022.

    In the growing season the contractor will mow, edge and weed. In winter it will plough the lot and salt every walkway before residents' breakfast hour, giving priority to the ramp and the ambulance bay. It supplies its own machinery and carries its own insurance.

    The all-in price is $22,800 per annum, regardless of snowfall.

    Either party can cancel, with or without a reason, on 15 days' written notice. The laws of the Province of Ontario govern this contract.

- id: c046
  tags: [dev, signing-date, numbers-in-words]
  expected:
    parties: ["Ardnamoy Estates Limited", "Corrib Lantern Books Limited"]
    effective_date: "2023-08-01"
    annual_amount: 27000
    termination_notice_days: 180
    governing_law: "Ireland"
  evidence:
    - "take effect on the first day of August 2023"
    - "yearly rent of twenty-seven thousand euro"
    - "one hundred and eighty days"
    - "laws of Ireland"
  input: |
    THIS LEASE is executed on the ninth day of June 2023 BETWEEN Ardnamoy Estates Limited (hereinafter the Landlord) AND Corrib Lantern Books Limited (hereinafter the Tenant).

    WITNESSETH that the Landlord demises unto the Tenant the ground floor shop at Weir Lane, Galway, for use as a bookshop and for no other purpose, these presents to take effect on the first day of August 2023 and not before, the Tenant YIELDING AND PAYING the yearly rent of twenty-seven thousand euro without deduction.

    The Tenant covenants to keep the interior in good repair and not to sublet without consent.

    PROVIDED ALWAYS that either party may determine this Lease at will by serving written notice of one hundred and eighty days. This Lease shall be construed under the laws of Ireland.

- id: c050
  tags: [dev, missing-fields, decoy-period]
  expected:
    parties: ["Vossberg Kiln Works LLC", "Amberline Pottery Studio LLC"]
    effective_date: null
    annual_amount: null
    termination_notice_days: null
    governing_law: "Oregon"
  evidence:
    - "governed by Oregon law"
  input: |
    EQUIPMENT SALE TERMS

    Vossberg Kiln Works LLC sells to Amberline Pottery Studio LLC one reconditioned gas kiln, with shelves and burner assembly, for a single payment of $14,900.

    The seller will deliver within 45 days after receiving the buyer's gas permit. The buyer has 10 days from delivery to inspect the kiln and report any damage, and must pay within 30 days of delivery. Title passes when the price is paid in full.

    The seller warrants the burners against defects for 90 days. Brick cracking from normal firing is not a defect. This is a final sale, and neither party may cancel it except for the other's material breach.

    These terms are governed by Oregon law.

- id: c054
  tags: [dev, monthly-fee, signing-date]
  expected:
    parties: ["Karoo Kestrel Haulage (Pty) Ltd", "Umbrelo Citrus Packers (Pty) Ltd"]
    effective_date: "2024-04-22"
    annual_amount: 1104000
    termination_notice_days: 42
    governing_law: "South Africa"
  evidence:
    - "takes effect on the date of the last signature"
    - "on 22 April 2024"
    - "R92 000 a month"
    - "six weeks' written notice"
    - "South African law"
  input: |
    DEDICATED VEHICLE AGREEMENT

    Draft circulated 2 April 2024; this is the final version.

    Karoo Kestrel Haulage (Pty) Ltd shall place one refrigerated truck and driver at the sole disposal of Umbrelo Citrus Packers (Pty) Ltd for runs between the packhouse and the harbour. The carrier bears fuel, tolls and tyres, and shall keep a temperature record for each load.

    The packer shall pay a fixed R92 000 a month.

    This agreement takes effect on the date of the last signature below. Either party may withdraw from it, without having to show cause, on six weeks' written notice. South African law governs it.

    Signed for the carrier at Gqeberha on 16 April 2024.
    Signed for the packer at Kirkwood on 22 April 2024.

- id: c059
  tags: [dev, plain]
  expected:
    parties: ["Ombrelle Traductions SARL", "Halcyard Medical Devices Ltd"]
    effective_date: "2021-11-08"
    annual_amount: 39000
    termination_notice_days: 40
    governing_law: "France"
  evidence:
    - "applies from 8 November 2021"
    - "flat yearly fee of €39,000"
    - "40 days' notice"
    - "subject to French law"
  input: |
    Framework Contract for Translation

    Between Ombrelle Traductions SARL, "the Agency", and Halcyard Medical Devices Ltd, "the Manufacturer", it has been agreed as follows.

    Article 1. The Agency translates the Manufacturer's instructions for use and packaging into French, Italian and Spanish. Each translation is revised by a second linguist before delivery.

    Article 2. The glossaries and translation memories built up in the course of the work belong to the Manufacturer.

    Article 3. The Agency receives a flat yearly fee of €39,000.

    Article 4. The contract applies from 8 November 2021. Each party is free to end it at any time by registered letter, with 40 days' notice.

    Article 5. The contract is subject to French law.

- id: c063
  tags: [dev, mixed-language, quarterly-fee]
  expected:
    parties: ["Jadewharf Sourcing Limited", "Elmstead Toys Pty Ltd"]
    effective_date: "2025-03-17"
    annual_amount: 180000
    termination_notice_days: 60
    governing_law: "Hong Kong"
  evidence:
    - "本協議於2025年3月17日生效"
    - "HK$45,000 per quarter"
    - "提前60天書面通知"
    - "laws of Hong Kong"
  input: |
    Factory Inspection Agreement 驗廠服務協議

    Service provider 服務方: Jadewharf Sourcing Limited
    Client 委託方: Elmstead Toys Pty Ltd

    1. The service provider will visit the client's suppliers in Guangdong, check finished goods against approved samples and send a report with photographs before each shipment.

    2. 本協議於2025年3月17日生效。服務方不得收受供應商的任何佣金或禮品。

    3. The client will pay HK$45,000 per quarter, travel included.

    4. 任何一方可提前60天書面通知對方終止本協議，毋須提出理由。

    5. This agreement is governed by the laws of Hong Kong. 中英文條款具有同等效力。

- id: c067
  tags: [dev, amendment, monthly-fee]
  expected:
    parties: ["Pinyon Ledger Payroll Inc.", "Three Forks Brewing Cooperative"]
    effective_date: "2022-01-03"
    annual_amount: 9480
    termination_notice_days: 20
    governing_law: "Colorado"
  evidence:
    - "effective on January 3, 2022"
    - "strike \"$640\" and insert \"$790\""
    - "$640 monthly"
    - "20 days' notice"
    - "strike \"Utah\" and insert \"Colorado\""
  input: |
    Payroll Processing Agreement

    Pinyon Ledger Payroll Inc. will calculate wages, file payroll taxes and issue pay statements for the staff of Three Forks Brewing Cooperative. The agreement is effective on January 3, 2022.

    (1) The cooperative pays $640 monthly by bank debit. (2) The cooperative is responsible for the accuracy of the hours it reports. (3) Either party may quit the arrangement for any reason on 20 days' notice. (4) The agreement is governed by the law of Utah.

    Rider, initialed by both parties

    This rider prevails over the printed terms. In item (1), strike "$640" and insert "$790", to reflect the addition of taproom staff. In item (4), strike "Utah" and insert "Colorado". No other change is made.

- id: c071
  tags: [dev, plain]
  expected:
    parties: ["Glenorrin Archive Storage Ltd", "Muirlaw Surveyors LLP"]
    effective_date: "2020-02-24"
    annual_amount: 4150
    termination_notice_days: 35
    governing_law: "Scotland"
  evidence:
    - "effect from 24 February 2020"
    - "annual charge is £4,150"
    - "35 days' written notice"
    - "governed by the law of Scotland"
  input: |
    RECORDS STORAGE TERMS

    We are Glenorrin Archive Storage Ltd. You are Muirlaw Surveyors LLP. These terms bind us both with effect from 24 February 2020.

    We will keep your boxed files and drawings in our dry, alarmed warehouse and bring back any box you ask for. We will not open a box unless you tell us to or a court requires it. You must not put anything flammable or perishable in one.

    Our annual charge is £4,150, including collections and returns.

    You or we may close the account for any reason by giving 35 days' written notice, after which we will deliver everything to your office. These terms are governed by the law of Scotland.

- id: c076
  tags: [dev, numbers-in-words, decoy-period]
  expected:
    parties: ["Tuiwai Apiaries Limited", "Southerly Orchard Holdings Limited"]
    effective_date: "2023-10-02"
    annual_amount: 19600
    termination_notice_days: 60
    governing_law: "New Zealand"
  evidence:
    - "operative from 2 October 2023"
    - "nineteen thousand six hundred dollars a year"
    - "two months' notice"
    - "New Zealand law"
  input: |
    Hive Placement Agreement

    Tuiwai Apiaries Limited (beekeeper) will keep healthy colonies on the kiwifruit blocks of Southerly Orchard Holdings Limited (grower). The agreement is operative from 2 October 2023.

    The grower will pay nineteen thousand six hundred dollars a year, within twenty days of invoice. The honey belongs to the beekeeper.

    The grower must give three days' notice before any spraying so that hives can be closed or moved. The beekeeper must replace a failed colony within ten days of being told about it.

    A party who simply no longer wishes to continue may end the agreement on two months' notice. A party in breach has fourteen days to remedy it before the other may cancel.

    New Zealand law governs.

- id: c080
  tags: [dev, annex, missing-fields]
  expected:
    parties: ["Sablecrest Telemetry Corp.", "Dunmarrow Water Services Inc."]
    effective_date: "2025-06-09"
    annual_amount: 73400
    termination_notice_days: null
    governing_law: null
  evidence:
    - "Effective date: 2025-06-09"
    - "Monitoring subscription, per year: USD 73,400"
  input: |
    ORDER FORM Q-88412

    Vendor: Sablecrest Telemetry Corp.
    Buyer: Dunmarrow Water Services Inc.
    Reseller of record: none

    Buyer orders remote monitoring of its pumping stations as itemized in Exhibit 1. Vendor will install the sensors, host the dashboard and page Buyer's duty engineer whenever pressure leaves the agreed range. Sensors remain Vendor's property.

    This order is firm for its whole term and cannot be canceled for convenience. It is the parties' entire agreement, and preprinted wording on any purchase order has no force. It begins on the date shown in the Exhibit.

    Exhibit 1

    Effective date: 2025-06-09
    Term: 36 months
    Installation (one time): USD 11,250
    Monitoring subscription, per year: USD 73,400
    Refundable hardware deposit: USD 5,000

- id: c083
  tags: [dev, long, decoy-period]
  expected:
    parties: ["Harrowgate Table Dining Services, LLC", "Winslade Polytechnic Institute, Inc."]
    effective_date: "2023-08-14"
    annual_amount: 246000
    termination_notice_days: 150
    governing_law: "Illinois"
  evidence:
    - "binding and effective on August 14, 2023"
    - "management fee of $246,000 for each contract year"
    - "not less than 150 days"
    - "internal laws of the State of Illinois"
  input: |
    CAMPUS DINING MANAGEMENT AGREEMENT

    This Agreement is made between Harrowgate Table Dining Services, LLC, a Delaware limited liability company ("Operator"), and Winslade Polytechnic Institute, Inc., a not-for-profit corporation ("Institute"). The Institute maintains a residential campus with two dining halls and a library cafe. Having invited proposals and consulted its student council, it wishes to entrust those facilities to a professional manager, and Operator is willing to manage them on the terms below.

    1. Appointment. The Institute appoints Operator as the sole manager of food service in the facilities. The appointment does not extend to vending machines, to bake sales held by student societies, or to concessions at athletic events. Operator acts as an independent contractor and has no authority to borrow money or sign leases in the Institute's name.

    2. Hours and menus. Operator shall serve breakfast, lunch and dinner on every day that the residence halls are open. Menus shall rotate so that no main dish is repeated within a week and shall be submitted to the Dean of Students 21 days before each semester. Every meal shall include a hot vegetarian dish. Common allergens shall be marked at the point of service, and a trained employee shall be on hand to answer questions about ingredients.

    3. Staff. Operator shall recruit, train, pay and supervise all kitchen and counter staff. It shall offer part-time shifts to enrolled students before advertising them elsewhere and shall schedule those shifts around examinations. The resident director may be appointed only with the Institute's approval. If the Institute reasonably objects to the conduct of an employee, Operator shall investigate and report what it has done within 5 days.

    4. Premises and equipment. The Institute shall furnish the kitchens, cold rooms, furniture and utilities and shall keep the buildings weathertight. Operator shall clean everything behind the serving line, including hoods and grease traps, and shall return the equipment in the condition in which it was received, ordinary wear excepted. The parties shall take a joint inventory of china and utensils each summer. Operator may make no structural alteration.

    5. Commencement. This Agreement becomes binding and effective on August 14, 2023 and continues until ended under Section 11 or Section 12. Operator shall cooperate with the outgoing manager so that no meal is missed during the changeover, and shall interview any member of the existing staff who applies for a position.

    6. Purchasing. Operator shall buy food as the Institute's agent, from reputable suppliers and at competitive prices, and suppliers shall bill the Institute directly. All rebates and volume discounts belong to the Institute. Where quality and price are comparable, Operator shall prefer produce grown in the region. It shall not buy from a company in which it has an interest without first disclosing that interest in writing.

    7. Compensation. As its entire recurring compensation, Operator shall receive a management fee of $246,000 for each contract year. The Institute shall in addition make a single payment of $35,000 toward opening expenses such as signs and uniforms. Correct invoices are payable within 45 days. Receipts from meal plans and cash registers belong to the Institute and shall be deposited to its account on the next banking day.

    8. Food safety. Operator shall hold every permit required by the county health department and shall give the Institute a copy of each inspection report as soon as it is received. A suspected outbreak of foodborne illness must be reported by telephone at once. The Institute may close any serving area that it reasonably believes unsafe, and Operator shall then supply boxed meals until the area reopens. Wholesome surplus food shall be offered to a local pantry.

    9. Records. Operator shall keep complete books of purchases, sales and waste. The Institute's auditors may examine them during business hours on 10 days' notice. Information about individual students, including what they eat and any medical diet, is confidential and may be used only to provide the service. Operator shall not market to students or pass their details to anyone else.

    10. Insurance and indemnity. Operator shall carry general liability insurance of at least $3,000,000 per occurrence, naming the Institute as an additional insured, and the policy shall require the insurer to give 30 days' notice of cancellation. Each party shall defend and indemnify the other against claims by third persons to the extent caused by its own negligence. Neither is liable to the other for lost profits or for a fall in enrollment.

    11. Default. If either party materially breaches this Agreement and has not cured the breach 25 days after receiving a written description of it, the other may terminate immediately. Loss of a health permit through Operator's fault is a material breach. A party prevented from performing by fire, flood or order of a public authority is not in default while the obstacle lasts, provided it does what it reasonably can to resume.

    12. Voluntary withdrawal. Either party may end this Agreement when no default has occurred, and need give no explanation, by delivering written notice not less than 150 days before the last day of service. Operator shall remove its own property within 7 days after that last day and shall hand over recipes developed for the Institute, supplier lists and maintenance logs.

    13. Disputes. The resident director and the Institute's treasurer shall meet to try to settle any disagreement before suit is filed. Suit may be brought only in the courts sitting in Milwaukee, Wisconsin, but wherever it is heard the internal laws of the State of Illinois govern this Agreement. Meals shall continue to be served while a dispute is pending.

    14. General. Notices must be delivered by hand or by a courier that records delivery. Neither party may assign this Agreement without consent. A failure to enforce a provision on one occasion does not waive it for the future. This document supersedes Operator's proposal and all earlier discussions, and it may be changed only by a writing signed by an officer of each party. It may be signed in counterparts, which together form one instrument.
