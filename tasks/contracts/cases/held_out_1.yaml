# Synthetic contracts between invented companies, written and labelled by a model.

- id: c001
  tags: [plain]
  expected:
    parties: ["Marlinspike Hosting LLC", "Fernhaven Veterinary Group, Inc."]
    effective_date: "2023-02-06"
    annual_amount: 7200
    termination_notice_days: 30
    governing_law: "California"
  evidence:
    - "takes effect February 6, 2023"
    - "$7,200 per year"
    - "30 days' notice"
    - "California law"
  input: |
    Managed Website Terms

    Marlinspike Hosting LLC will host and look after the appointment website of Fernhaven Veterinary Group, Inc. This agreement takes effect February 6, 2023.

    What we do. We keep the site online, apply security patches, renew its certificate and take a backup every night. Small changes to text and photos are included.

    What you do. You supply the content and confirm that you have the right to publish it. The domain name stays registered to you.

    Price. $7,200 per year.

    Leaving. Either of us can cancel for any reason with 30 days' notice. We will hand over a full copy of the site when you go.

    Legal. California law governs this agreement.

- id: c002
  tags: [monthly-fee]
  expected:
    parties: ["Grachtlicht Werkplekken B.V.", "Studio Veldmuis B.V."]
    effective_date: "2024-09-01"
    annual_amount: 28500
    termination_notice_days: 14
    governing_law: "Netherlands"
  evidence:
    - "effective from 1 September 2024"
    - "€ 2,375 per month"
    - "14 days' notice"
    - "law of the Netherlands"
  input: |
    MEMBERSHIP AGREEMENT: PRIVATE STUDIO

    Operator: Grachtlicht Werkplekken B.V.
    Member: Studio Veldmuis B.V.

    Welcome to the building. This agreement is effective from 1 September 2024 and gives the Member the use of studio 3.12, with six desks, together with the shared kitchen, the bicycle cellar and the meeting rooms.

    Membership costs € 2,375 per month. Before receiving its key cards the Member lodges a deposit of € 4,750, which is returned if the studio is left undamaged. Dogs are welcome; amplified music is not.

    The membership is flexible: either side may end it with 14 days' notice and no reason is needed. This agreement is not a tenancy. It is governed by the law of the Netherlands.

- id: c004
  tags: [signing-date, decoy-period]
  expected:
    parties: ["Ironvale Fastener Company", "Prairie Lark Industrial Supply, Inc."]
    effective_date: "2022-04-01"
    annual_amount: 15000
    termination_notice_days: 120
    governing_law: "Ohio"
  evidence:
    - "shall become effective on April 1, 2022"
    - "territory fee of $15,000 annually"
    - "upon 120 days' written notice"
    - "Ohio law"
  input: |
    EXCLUSIVE DISTRIBUTORSHIP

    Executed February 17, 2022 by Ironvale Fastener Company ("Maker") and Prairie Lark Industrial Supply, Inc. ("Distributor").

    FIRST: Maker names Distributor its only outlet in Kansas and Nebraska. The appointment and all other terms hereof shall become effective on April 1, 2022.

    SECOND: For this exclusivity Distributor shall pay a territory fee of $15,000 annually. Goods are bought under separate orders, on net 60 days.

    THIRD: Maker may revise its catalog upon 30 days' notice. Defective goods must be returned within 20 days.

    FOURTH: Either party may terminate without cause upon 120 days' written notice, whereupon Maker shall repurchase unsold stock within 45 days.

    FIFTH: Ohio law controls the interpretation and enforcement of this contract.

- id: c005
  tags: [plain]
  expected:
    parties: ["Aarebogen Treuhand AG", "Velunda Optik GmbH"]
    effective_date: "2021-07-01"
    annual_amount: 18900
    termination_notice_days: 50
    governing_law: "Switzerland"
  evidence:
    - "effective as from 1 July 2021"
    - "CHF 18,900 per year"
    - "50 days' notice"
    - "Swiss substantive law"
  input: |
    Bookkeeping Mandate

    Velunda Optik GmbH entrusts Aarebogen Treuhand AG with the keeping of its accounts, effective as from 1 July 2021.

    The fiduciary records all business transactions, reconciles the bank accounts, prepares the VAT returns and draws up the financial statements. It relies on the vouchers handed to it and performs no audit. The principal delivers those vouchers completely and in good order.

    The honorarium is a lump sum of CHF 18,900 per year.

    The fiduciary keeps silent about everything it learns, also after the mandate has ended. Each side may terminate the mandate without stating grounds on 50 days' notice; the books are then handed back in electronic form.

    Swiss substantive law is applicable.

- id: c006
  tags: [chinese, numbers-in-words, signing-date]
  expected:
    parties: ["成都青梧物业服务有限公司", "四川岚樵茶业有限公司"]
    effective_date: "2023-10-01"
    annual_amount: 96000
    termination_notice_days: 45
    governing_law: "China"
  evidence:
    - "自二〇二三年十月一日起生效"
    - "每年人民币玖万陆仟元整"
    - "提前四十五日"
    - "受中华人民共和国法律管辖"
  input: |
    物业服务合同

    委托人四川岚樵茶业有限公司与受托人成都青梧物业服务有限公司经协商，就厂区物业管理订立本合同。

    一、受托人负责门岗值守、公共区域保洁和绿化养护，不得将全部服务转包他人。

    二、服务费为每年人民币玖万陆仟元整。

    三、本合同自二〇二三年十月一日起生效。

    四、任何一方无故终止合同的，应提前四十五日以书面形式告知对方。

    五、本合同受中华人民共和国法律管辖。

    签订日期：二〇二三年九月十二日

- id: c008
  tags: [missing-fields]
  expected:
    parties: ["Hedgerow Lantern Trust", "Cobbleford Bakeries Ltd"]
    effective_date: "2024-01-08"
    annual_amount: null
    termination_notice_days: 7
    governing_law: null
  evidence:
    - "in effect from 8 January 2024"
    - "7 days' notice"
  input: |
    Surplus Food Agreement

    Cobbleford Bakeries Ltd has bread left at closing time, and Hedgerow Lantern Trust runs a breakfast club that can use it. This agreement between them is in effect from 8 January 2024.

    The bakery will set aside unsold loaves and rolls in clean crates, labelled with their allergens. The Trust's volunteers will collect them from the back door in Leeds and bring the empty crates back on their next visit. Nothing containing cream or meat will be offered. The Trust will not sell what it receives.

    No money changes hands, and the bakery does not promise any particular quantity. Either organisation can stop, for whatever reason, by giving the other 7 days' notice.

- id: c009
  tags: [long, monthly-fee, decoy-period]
  expected:
    parties: ["Stonecrop Meridian Technology Services, Inc.", "Wexcombe Mutual Insurance Company"]
    effective_date: "2022-10-03"
    annual_amount: 861000
    termination_notice_days: 135
    governing_law: "New York"
  evidence:
    - "Agreement takes effect on October 3, 2022"
    - "service charge of $71,750 per month"
    - "at least 135 days before"
    - "substantive law of the State of New York"
  input: |
    MASTER INFORMATION TECHNOLOGY SERVICES AGREEMENT

    This Master Information Technology Services Agreement is between Stonecrop Meridian Technology Services, Inc., a Delaware corporation with offices in Newark, New Jersey ("Supplier"), and Wexcombe Mutual Insurance Company, a mutual insurer domiciled in Vermont ("Customer").

    RECITALS

    Customer writes property and farm insurance through independent agents and has until now operated its own computer room and help desk. Its directors have concluded that those functions can be performed more reliably by a specialist. Supplier has inspected Customer's systems, has had the opportunity to ask whatever questions it considered necessary, and has represented that it has the people and facilities to take them over. In reliance on that representation the parties agree as follows.

    ARTICLE 1. INTERPRETATION

    1.1 "Systems" means the servers, storage, networks, workstations and telephones used in Customer's business, together with their replacements. "Customer Data" means all information stored on or passing through the Systems, including information about policyholders, claimants, agents and employees. "Critical Application" means the policy administration, claims and billing programs. "User" means any person whom Customer has authorized to use the Systems.

    1.2 A reference to days is to calendar days. Headings are for convenience and do not affect meaning. Examples introduced by the word "including" do not limit what precedes them. Both parties were advised by counsel, and no provision is to be construed against one of them on the ground that it prepared the first draft. Where an operating manual conflicts with this Agreement, this Agreement prevails.

    ARTICLE 2. THE SERVICES

    2.1 Supplier shall operate, monitor and maintain the Systems. The services include every task that was routinely performed by Customer's own technology department in the year before the handover, and every task that is an inherent part of a function described here, whether or not it is separately mentioned. They do not include writing new business applications or making decisions about underwriting or claims.

    2.2 Supplier shall staff a help desk that Users can reach by telephone and electronic message at all hours. Each request shall be logged, given a priority and tracked until the User confirms that it has been resolved. Supplier shall not close a request merely because it has been passed to a manufacturer. During a hurricane, ice storm or other event that produces an unusual volume of claims, Supplier shall give precedence to adjusters working in the field.

    2.3 Supplier shall install security patches rated critical within 3 days after their release and all other patches within 30 days. It shall first try each patch in a test environment and shall have a way of reversing it. Planned work that will interrupt a Critical Application must be done overnight or on a weekend, and only after 10 days' notice to Customer's head of operations.

    2.4 Supplier shall keep an accurate register of all equipment and software, showing where each item is, who uses it and when its warranty or license expires. It shall warn Customer in good time of any item that is approaching the end of its manufacturer's support. Equipment that is taken out of use shall be wiped by a method that prevents recovery and then recycled by a certified processor.

    ARTICLE 3. TRANSITION

    3.1 Supplier shall deliver a transition plan that names a responsible person for each step and describes how the step can be undone if it fails. The plan shall provide for the Systems to be moved in stages, beginning with those whose loss would matter least. No Critical Application may be moved in the week before a statutory filing is due.

    3.2 After each stage Customer shall have 15 days to test the result. If Customer identifies a defect, Supplier shall correct it and offer the stage again. Use of a system out of business necessity is not acceptance of it. Supplier shall offer employment, on terms no less favorable overall, to the six technicians whose positions are eliminated by the transition, and shall credit them with their years of service.

    ARTICLE 4. PERFORMANCE STANDARDS

    4.1 Each Critical Application shall be available for at least 99.8 percent of the time, leaving aside planned work properly announced. Four out of five calls to the help desk shall be answered by a person within one minute. A failure that stops a whole office from working shall be worked on continuously until service has been restored.

    4.2 Supplier shall measure its own performance with tools to which Customer has direct access and shall report the results in a form that a nontechnical director can follow. Whenever a standard is missed, Supplier shall investigate the underlying cause and, within 7 days, explain in writing what happened and what will prevent it from happening again. Supplier is excused to the extent that a failure was caused by Customer's refusal to replace equipment after a written warning.

    ARTICLE 5. PERSONNEL AND SUBCONTRACTORS

    5.1 Supplier shall assign an account executive who has authority to commit it in everyday matters and who shall be based within driving distance of Customer's home office. Supplier shall not reassign that person without 60 days' notice, except in case of illness, resignation or misconduct. Customer may interview any proposed successor and may reject a candidate on reasonable grounds.

    5.2 Before allowing anyone access to Customer Data, Supplier shall verify that person's identity and employment history and conduct a criminal record check to the extent the law allows. Supplier alone is responsible for the wages, benefits and taxes of its personnel. It may subcontract only with Customer's written consent, and it answers for a subcontractor's acts as if they were its own.

    ARTICLE 6. CUSTOMER'S RESPONSIBILITIES

    6.1 Customer shall provide desks, building passes and parking for Supplier's on-site staff, and shall obtain from its software vendors any permission needed for Supplier to run their products. It shall tell Supplier promptly when a User joins, leaves or changes role. Customer retains control of its technology strategy and decides which applications it will use.

    6.2 If Customer fails to do something that Supplier needs, Supplier shall say so at the time and shall use reasonable efforts to perform regardless. Supplier may not afterward rely on an omission that it did not bring to Customer's attention.

    ARTICLE 7. DURATION

    7.1 This Agreement takes effect on October 3, 2022 and remains in force until terminated in accordance with Article 15. The confidentiality letter that the parties exchanged during the bidding is superseded from that date, and information disclosed under it is thereafter protected by Article 10.

    ARTICLE 8. SECURITY AND RECOVERY

    8.1 Supplier shall maintain a written security program suited to a regulated financial institution. Customer Data shall be encrypted in storage and in transit, shall be kept within the United States, and shall be accessible only to individuals who need it for their work and who sign in with more than a password. An independent firm shall test Supplier's defenses each year, and Customer shall receive the unedited findings.

    8.2 If Supplier learns or reasonably suspects that Customer Data has been seen or taken by an unauthorized person, it shall telephone Customer's general counsel at once, preserve the evidence and cooperate in the investigation. Customer alone decides what to tell policyholders and regulators. Where the incident results from Supplier's failure to follow this Article, Supplier shall bear the cost of those communications and of credit monitoring for the people affected.

    8.3 Backups shall be taken nightly, held at a second site served by a different power grid, and retained for 90 days. At least one copy shall be stored in a way that prevents it from being altered. Supplier shall rehearse a complete recovery each spring with Customer's staff observing. In a real disaster it shall not give any other client priority over Customer in the allocation of people or equipment.

    ARTICLE 9. CHARGES

    9.1 Customer shall reimburse Supplier for the transition by a single payment of $190,000, due when the last stage has been accepted. That payment will not recur. Hardware and third-party software are bought by Customer directly from the vendors and form no part of Supplier's charges.

    9.2 For all continuing services Customer shall pay a fixed service charge of $71,750 per month. The charge is not subject to indexation and does not vary with the number of Users or requests. It includes travel, tools, training and overhead, and Supplier shall not bill for anything else unless an officer of Customer has first ordered it in writing.

    9.3 Invoices are payable 45 days after receipt. Customer may withhold an amount that it disputes in good faith if it explains the dispute by the due date and pays the remainder. Supplier waives any charge that it has not invoiced within 180 days after the work was done. Each party bears the taxes on its own income and property.

    ARTICLE 10. CONFIDENTIALITY

    10.1 Each party shall protect the other's nonpublic information with at least the care it applies to its own and shall use it only for the purposes of this Agreement. The duty does not extend to information that the recipient can show it already knew, developed independently or lawfully obtained elsewhere, except that personal information about individuals is always protected.

    10.2 A party that receives a subpoena for the other's information shall, if the law permits, give notice promptly so that the owner may object, and shall disclose no more than is required. Supplier shall not name Customer in advertising, and shall not use Customer Data, even with names removed, to build products or statistics for its own benefit.

    ARTICLE 11. OWNERSHIP

    11.1 Customer Data belongs to Customer. Supplier has no lien on it and shall never withhold it, whatever dispute may exist between the parties. Manuals, diagrams and scripts prepared specifically for Customer become Customer's property as they are created, and Supplier shall sign any document reasonably needed to confirm that ownership.

    11.2 Supplier keeps its preexisting tools and general know-how. To the extent that any such tool is embedded in the Systems, Customer and any successor provider may continue to use it without charge for Customer's business. Supplier shall not introduce a tool that cannot be removed or replaced by a commercially available product without first obtaining Customer's informed consent.

    ARTICLE 12. AUDIT AND REGULATION

    12.1 Customer's auditors may inspect the facilities and records used for the services on 20 days' notice. Insurance examiners may do so at any time without notice. Supplier need not reveal its internal costs or information about its other clients. If an audit shows an overcharge, Supplier shall refund it with interest; if it shows a weakness in controls, Supplier shall agree on a timetable for correcting it and shall keep to that timetable.

    12.2 Each party shall comply with the laws that apply to its own business. Customer shall tell Supplier of any insurance regulation that calls for a change in the services, and the parties shall work together to make the change before the regulation's deadline. If Customer is placed in receivership, Supplier shall continue to perform for the receiver so long as it is paid.

    ARTICLE 13. WARRANTIES AND INDEMNITIES

    13.1 Supplier warrants that the services will be performed in a professional manner by suitably trained people, that it will not knowingly introduce malicious or disabling code, and that it has given no gift or inducement to any employee of Customer in order to obtain this Agreement. Each party warrants that it has taken the corporate action necessary to bind itself. No other warranty is implied.

    13.2 Supplier shall defend Customer against any claim that materials furnished by Supplier infringe another's rights, and against any claim by Supplier's own personnel arising from their employment. Customer shall defend Supplier against claims by policyholders concerning coverage. The party seeking defense must pass on the claim promptly and allow the other to conduct it, but no settlement that admits fault may be made without consent.

    ARTICLE 14. LIABILITY AND INSURANCE

    14.1 Neither party is liable for lost profits or for punitive damages, and neither party's total liability shall exceed $4,000,000. These limits do not apply to fraud, to willful abandonment of the services or to the duties of defense in Article 13. The cost of restoring data and of obtaining substitute services is a direct loss and is recoverable.

    14.2 Supplier shall carry professional and cyber liability insurance with reputable carriers and shall furnish certificates on request. It shall give Customer 30 days' notice before any policy is canceled or materially reduced. The existence of insurance neither enlarges nor restricts Supplier's obligations.

    ARTICLE 15. TERMINATION

    15.1 Either party may terminate if the other commits a material breach and fails to cure it within 40 days after written notice describing it. Customer may terminate on 14 days' notice if Supplier becomes insolvent or if a regulator directs Customer to do so. If an event beyond Supplier's control interrupts a Critical Application for more than 12 days, Customer may terminate immediately.

    15.2 In addition, either party may terminate this Agreement for its own convenience, without alleging any failure by the other, by written notice delivered at least 135 days before the date on which the termination is to occur. No penalty or wind-down charge is payable on account of such a termination.

    15.3 However the Agreement ends, Supplier shall on request assist with the handover for up to 270 days afterward. It shall answer the successor's questions, export Customer Data in a commonly used format, surrender all passwords and assign any contracts that it holds solely for Customer. When Customer confirms that the handover is complete, Supplier shall erase its remaining copies and certify that it has done so.

    ARTICLE 16. DISPUTES

    16.1 A dispute shall first be referred to the account executive and Customer's head of operations. If they have not resolved it in 21 days, it shall go to the parties' presidents, and after that to a mediator. Nothing in this Article prevents a party from seeking an urgent injunction. Supplier acknowledges that Customer cannot pay claims without the Systems and shall keep performing throughout any dispute.

    16.2 Proceedings shall be brought in the state or federal courts located in Boston, Massachusetts, which the parties have selected as a neutral place. Those courts shall apply the substantive law of the State of New York, which governs this Agreement and every claim relating to it. Each party gives up its right to a trial by jury.

    ARTICLE 17. MISCELLANEOUS

    17.1 Formal notices must be in writing, addressed to the recipient's general counsel and sent by overnight courier. A message to the help desk is not a formal notice. Neither party may assign this Agreement without consent, except that Customer may assign it to a successor by merger. The parties are independent contractors, and no policyholder, agent or other third person has rights under this Agreement.

    17.2 If a court finds a provision unenforceable, the rest shall stand. A waiver is effective only if written and only for the occasion on which it is given. Provisions that by their nature should outlast termination shall do so. This document is the entire agreement on its subject, and terms displayed on a website or printed on an invoice do not modify it, even if a User clicks to accept them.

    17.3 Supplier shall keep a current copy of the operating manual at Customer's home office, written clearly enough that a competent stranger could run the Systems from it. The parties shall review the manual together after every significant change. Their representatives shall also meet regularly to discuss capacity, upcoming projects and the results of User surveys, but nothing said or minuted at such a meeting amends this Agreement.

    The parties have caused this Agreement to be signed by their duly authorized officers.

- id: c010
  tags: [numbers-in-words, monthly-fee]
  expected:
    parties: ["Saguaro Finch Publicity LLC", "Copperwren Resorts, Inc."]
    effective_date: "2025-05-12"
    annual_amount: 51000
    termination_notice_days: 45
    governing_law: "Arizona"
  evidence:
    - "effective the twelfth of May, 2025"
    - "four thousand two hundred fifty dollars a month"
    - "forty-five days' advance notice"
    - "Arizona law"
  input: |
    Dear Mr. Okafor:

    We are delighted that Copperwren Resorts, Inc. has selected Saguaro Finch Publicity LLC as its press agency. This letter is our contract, effective the twelfth of May, 2025.

    Our team will pitch travel editors, host visiting writers and draft your announcements. Nothing goes out under your name until you have approved it. We cannot, of course, guarantee that any publication will run a story.

    You will pay us four thousand two hundred fifty dollars a month. Should either of us decide to part ways, for any reason at all, forty-five days' advance notice in writing will suffice. Arizona law will govern.

    If this matches your understanding, please sign below and we will get to work.

- id: c011
  tags: [plain]
  expected:
    parties: ["Nilgiri Quartz Infotech Private Limited", "Sarovan Textiles Limited"]
    effective_date: "2022-08-16"
    annual_amount: 840000
    termination_notice_days: 90
    governing_law: "India"
  evidence:
    - "with effect from 16th August 2022"
    - "Rs. 8,40,000/- per annum"
    - "90 days' prior written notice"
    - "laws of India"
  input: |
    ANNUAL MAINTENANCE CONTRACT

    This contract is entered into, with effect from 16th August 2022, by Nilgiri Quartz Infotech Private Limited (hereinafter "the Vendor") and Sarovan Textiles Limited (hereinafter "the Company").

    1) The Vendor shall maintain all desktops, printers and network switches at the Company's mill in good working condition and shall depute a resident engineer for the said purpose.

    2) The Company shall pay a consolidated sum of Rs. 8,40,000/- per annum.

    3) Damage due to rodents, fire or mishandling is outside the scope of this contract.

    4) Either party may terminate the same without assigning any reason by giving 90 days' prior written notice.

    5) This contract shall be governed by the laws of India.

- id: c013
  tags: [annex]
  expected:
    parties: ["Björkvind Laboratorier AB", "Havsörn Fiskodling AB"]
    effective_date: "2024-02-12"
    annual_amount: 264000
    termination_notice_days: 75
    governing_law: "Sweden"
  evidence:
    - "Agreement effective: 12 February 2024"
    - "Testing programme: SEK 264,000 per year"
    - "Termination for convenience: 75 days"
    - "Applicable law: Sweden"
  input: |
    WATER TESTING AGREEMENT

    Björkvind Laboratorier AB undertakes to sample and analyse the water at the fish farms of Havsörn Fiskodling AB. Results are posted to the customer's portal, and any reading that threatens the stock is also telephoned to the site manager.

    The laboratory shall maintain its accreditation. The customer shall provide a boat and safe access to the pens.

    The date of effect, the price, the notice needed to terminate for convenience and the applicable law are recorded in Appendix 2, which forms an integral part of this agreement.

    Appendix 1: Parameters
    Dissolved oxygen; ammonia; nitrite; acidity; algal count.

    Appendix 2: Key terms
    Agreement effective: 12 February 2024
    Testing programme: SEK 264,000 per year
    Liability ceiling: SEK 1,000,000
    Termination for convenience: 75 days
    Applicable law: Sweden

- id: c014
  tags: [quarterly-fee, decoy-period]
  expected:
    parties: ["Tollbrook Fire Systems Ltd", "Lagan Reach Apartments Ltd"]
    effective_date: "2021-03-22"
    annual_amount: 7500
    termination_notice_days: 56
    governing_law: "Northern Ireland"
  evidence:
    - "effective on 22 March 2021"
    - "£1,875 a quarter"
    - "eight weeks' notice"
    - "law of Northern Ireland"
  input: |
    Alarm and Sprinkler Servicing

    Tollbrook Fire Systems Ltd will test and service the detectors, panels and sprinklers in the block managed by Lagan Reach Apartments Ltd. This contract becomes effective on 22 March 2021.

    We give residents 5 days' notice before entering a flat, and we send your certificate within 10 days of each visit. You pay £1,875 a quarter. If a bill is still unpaid after 28 days we may suspend visits, and after 60 days we may terminate for non-payment.

    Either of us may also terminate where nobody is at fault, by giving eight weeks' notice. Parts that we have fitted remain guaranteed for 365 days.

    The contract is made under, and governed by, the law of Northern Ireland.

- id: c015
  tags: [plain]
  expected:
    parties: ["Orrery Lane Press, Inc.", "Tidewell County Library Foundation"]
    effective_date: "2020-09-15"
    annual_amount: 12750
    termination_notice_days: 10
    governing_law: "Virginia"
  evidence:
    - "Effective Date: September 15, 2020"
    - "annual license fee is $12,750"
    - "10 days' written notice"
    - "Commonwealth of Virginia"
  input: |
    DIGITAL ARCHIVE LICENSE

    Licensor: Orrery Lane Press, Inc.
    Licensee: Tidewell County Library Foundation
    Effective Date: September 15, 2020

    Licensor grants Licensee's cardholders the nonexclusive right to search, read and print from its archive of historical newspapers, in the reading rooms or from home. Systematic downloading is prohibited. Licensee will take reasonable steps to stop misuse that comes to its attention but is not answerable for the acts of individual patrons.

    The annual license fee is $12,750. Licensor will supply usage statistics that do not identify any reader.

    Either party may terminate this License at its discretion on 10 days' written notice, and the unused part of the fee will be refunded. The law of the Commonwealth of Virginia governs.

- id: c016
  tags: [amendment]
  expected:
    parties: ["Cindervale Robotics, Inc.", "Oxbow Parcel Hubs LLC"]
    effective_date: "2022-11-07"
    annual_amount: 310000
    termination_notice_days: 90
    governing_law: "Delaware"
  evidence:
    - "effective November 7, 2022"
    - "is reduced to $310,000"
    - "90 days' written notice"
    - "governed by Delaware law"
  input: |
    EQUIPMENT RENTAL AGREEMENT, CONFORMED FILE COPY

    Cindervale Robotics, Inc. rents twelve sorting robots to Oxbow Parcel Hubs LLC, effective November 7, 2022.

    Section 1. The robots remain the lessor's property and may not be moved from the lessee's depot. Section 2. Annual rent is $372,000. Section 3. Either party may terminate for convenience on 90 days' written notice. Section 4. This Agreement is governed by Michigan law.

    FIRST AMENDMENT

    The lessee has returned two robots, and the lessor has moved its headquarters. Accordingly: (a) "twelve" is changed to "ten"; (b) the annual rent in Section 2 is reduced to $310,000; and (c) Section 4 is restated to provide that the Agreement is governed by Delaware law. In all other respects the Agreement is ratified.

- id: c018
  tags: [mixed-language, monthly-fee]
  expected:
    parties: ["上海栖鹭人才咨询有限公司", "Brackenmoor Instruments Ltd"]
    effective_date: "2024-11-01"
    annual_amount: 222000
    termination_notice_days: 35
    governing_law: "China"
  evidence:
    - "effect on 1 November 2024"
    - "每月人民币18,500元"
    - "35 days' written notice"
    - "本协议适用中国法律"
  input: |
    Recruitment Support Agreement / 招聘服务协议

    Party A: Brackenmoor Instruments Ltd
    乙方：上海栖鹭人才咨询有限公司

    Party B will advertise Party A's engineering vacancies, screen applicants and arrange interviews. This agreement comes into effect on 1 November 2024.

    甲方应向乙方支付服务费，标准为每月人民币18,500元，不另收取佣金。乙方不得向求职者收取任何费用。

    Candidate details are confidential and must be deleted when a vacancy has been filled. Either party may end this agreement without cause on 35 days' written notice.

    本协议适用中国法律，争议提交位于新加坡的仲裁机构解决。

- id: c019
  tags: [signing-date]
  expected:
    parties: ["Alderquay Marine Insurance Services Ltd", "Pellucid Tide Software Ltd"]
    effective_date: "2023-05-26"
    annual_amount: 46500
    termination_notice_days: 100
    governing_law: "England and Wales"
  evidence:
    - "takes effect when both parties have signed"
    - "26 May 2023"
    - "£46,500 a year"
    - "100 days' notice"
    - "laws of England and Wales"
  input: |
    SUPPORT AGREEMENT

    Following its quotation of 3 April 2023, Pellucid Tide Software Ltd agrees to support the claims system used by Alderquay Marine Insurance Services Ltd. Support consists of a helpdesk in office hours, the correction of reproducible faults, and each new release as it becomes available. It does not include work on changes made by anybody else.

    The customer will pay £46,500 a year. The first service review is planned for 2 October 2023.

    This agreement takes effect when both parties have signed it, and lasts until one of them chooses to give the other 100 days' notice. It is governed by the laws of England and Wales.

    Signed by a director of each party, in each other's presence, on 26 May 2023.

- id: c021
  tags: [plain]
  expected:
    parties: ["Hoshikage Design K.K.", "Linnet & Larch Homewares Inc."]
    effective_date: "2025-04-01"
    annual_amount: 3600000
    termination_notice_days: 60
    governing_law: "Japan"
  evidence:
    - "effective on April 1, 2025"
    - "JPY 3,600,000 per year"
    - "60 days in advance"
    - "laws of Japan"
  input: |
    Pattern License Agreement

    Hoshikage Design K.K. (the "Licensor") and Linnet & Larch Homewares Inc. (the "Licensee") conclude this Agreement, which is effective on April 1, 2025.

    Article 1 (Grant) The Licensor permits the Licensee to print its "Winter Heron" pattern on tableware. The Licensee shall not alter the colors without approval.

    Article 2 (Consideration) The Licensee shall pay a fixed royalty of JPY 3,600,000 per year, irrespective of the quantity sold.

    Article 3 (Cancellation) Either party may cancel this Agreement at its convenience by notifying the other in writing 60 days in advance.

    Article 4 (Consultation) Matters not provided for herein shall be settled by discussion in good faith.

    Article 5 (Governing Law) The laws of Japan govern this Agreement.
